"""Our face mesh against MediaPipe's own FaceMesh: `mesh.py PYTHON CLIP...`.

PYTHON is that of an environment with mediapipe==0.10.21.
"""

import json
import sys

import numpy as np
import peers


def reference(clip: str) -> list:
    from mediapipe.python.solutions.face_mesh import FaceMesh

    meshes = []
    with FaceMesh() as model:
        for pixels in peers.frames(clip):
            faces = model.process(pixels[..., ::-1].copy()).multi_face_landmarks
            height, width = pixels.shape[:2]
            meshes.append(faces and [(p.x * width, p.y * height) for p in faces[0].landmark])
    return meshes


def compare(python: str, clip: str) -> None:
    from gazeflow.vision.tracker import FaceTracker

    tracker, shares = FaceTracker(), []
    meshes = peers.run_offline(python, __file__, "--reference", clip)
    for number, (pixels, mesh) in enumerate(zip(peers.frames(clip), meshes, strict=True)):
        if (face := tracker(pixels, number / 30)) and mesh:
            points = np.array(mesh)
            eyes_px = np.linalg.norm(points[[33, 133]].mean(0) - points[[362, 263]].mean(0))
            shares.append(np.linalg.norm(face.points_px[:, :2] - points, axis=1).mean() / eyes_px)
    print(f"{clip}: median {np.median(shares):.2%} of the eye distance, {len(shares)} frames")


if __name__ == "__main__":
    if sys.argv[1] == "--reference":
        print(json.dumps(reference(sys.argv[2])))
    else:
        for path in sys.argv[2:]:
            compare(sys.argv[1], path)
