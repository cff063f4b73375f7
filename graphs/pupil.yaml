# From a close-up eye camera to the pupil's centre and radius, and blinks.
nodes:
  capture: {type: capture, params: {source: 0, size: 640x480, fps: 60}}
  pupil:   {type: pupil, inputs: {frame: capture}}
publish:
  pupil: pupil.pupil
  blink: pupil.blink
