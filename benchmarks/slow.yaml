# The webcam graph with a node on its path that cannot keep up.
include: webcam
nodes:
  slow: {type: "slow_node.py:Slow", inputs: {gaze: blink.gaze}}
publish:
  gaze: slow
