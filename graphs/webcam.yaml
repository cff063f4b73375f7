# From a webcam to gaze, head pose, blinks, fixations and saccades.
nodes:
  capture:   {type: capture, params: {source: 0, size: 1280x720, fps: 30}}
  landmarks: {type: landmarks, inputs: {frame: capture}}
  pose:      {type: pose, inputs: {face: landmarks}}
  iris:      {type: iris, inputs: {frame: capture, face: landmarks}}
  gaze:      {type: gaze, inputs: {eyes: iris, head: pose}}
  blink:     {type: blink, inputs: {estimate: gaze}}
  ivt:       {type: ivt, inputs: {gaze: blink.gaze}}
  # These three start when they are first asked for, as by `gazeflow calibrate`.
  calibrator:
    type: calibrator
    inputs: {face: landmarks, head: pose, eyes: iris, gaze: blink.gaze}
    on_demand: true
  collector:
    type: collector
    inputs: {frame: capture, face: landmarks, head: pose, eyes: iris, gaze: blink.gaze}
    on_demand: true
  page:
    type: page
    inputs: {frame: capture, face: landmarks, head: pose, eyes: iris}
    on_demand: true
publish:
  gaze: blink.gaze
  blink: blink.blink
  fixation: ivt.fixation
  saccade: ivt.saccade
  head: pose
