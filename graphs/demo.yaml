# The webcam graph on a clip of a rendered person, calibrated on other frames of them.
include: webcam
nodes:
  capture: {params: {source: demo/clip.mp4}}
  gaze:    {params: {profile: null, labels: demo/calibration.csv, screen: 1920x1080}}
  calibrator: {params: {name: demo}}
  score:   {type: score, inputs: {estimate: gaze, gaze: blink.gaze}, params: {truth: demo/truth.csv}}
