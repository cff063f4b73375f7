# The webcam graph, served as a Gazepoint tracker on port 4242, for PsychoPy and PyGaze.
include: webcam
nodes:
  opengaze: {type: opengaze, inputs: {gaze: blink.gaze, fixation: ivt.fixation, blink: blink.blink}}
