include: webcam
nodes:
  side: {type: "zones.py:Side", inputs: {gaze: blink.gaze}, params: {border: 0.4}}
publish:
  side: side
