# The webcam graph with the recorder and every bridge.
include: webcam
nodes:
  record: {type: record, inputs: {frame: capture}}
  lsl: {type: lsl, inputs: {gaze: blink.gaze}}
  websocket: {type: websocket, params: {port: 0}, inputs: {after: blink.gaze}}
  opengaze:
    type: opengaze
    params: {port: 0}
    inputs: {gaze: blink.gaze, fixation: ivt.fixation, blink: blink.blink}
