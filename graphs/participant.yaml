# The webcam graph on a rendered person, who takes the commands look, blink and move_head.
include: webcam
nodes:
  capture: {type: participant}
  gaze:    {params: {profile: null}}  # yours would not fit them
  calibrator: {params: {name: participant}}  # nor would theirs fit you
