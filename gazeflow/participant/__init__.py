"""A rendered person in front of a webcam, whose gaze is known exactly. See docs/participant.md."""

from gazeflow.participant.behaviour import Participant, Truth
from gazeflow.participant.lighting import Light
from gazeflow.participant.person import Person
from gazeflow.participant.renderer import Look, Renderer, Window
from gazeflow.participant.scene import SEATED, Monitor, Scene
from gazeflow.participant.webcam import Webcam

__all__ = [
    "SEATED",
    "Light",
    "Look",
    "Monitor",
    "Participant",
    "Person",
    "Renderer",
    "Scene",
    "Truth",
    "Webcam",
    "Window",
]
