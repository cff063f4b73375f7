# The webcam graph, with all that it publishes saved in a new folder under ./recordings.
include: webcam
nodes:
  record: {type: record, inputs: {frame: capture}}
