# The webcam graph, streamed to Lab Streaming Layer on this machine.
include: webcam
nodes:
  lsl: {type: lsl, inputs: {gaze: blink.gaze}}
