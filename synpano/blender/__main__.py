"""The child's side of `synpano.session`. Its one argument is a scratch folder."""

import os
import pickle
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

from cubesplat.errors import CubeSplatError


def listen(requests: SimpleQueue[Any], scratch: Path) -> None:
    """The input closes when the parent ends, however it ends, and this process must not outlive it."""
    with suppress(EOFError, pickle.UnpicklingError), os.fdopen(os.dup(0), "rb") as parent:
        while True:
            requests.put(pickle.load(parent))
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def serve(requests: SimpleQueue[Any], replies: IO[bytes], scratch: Path) -> None:
    # bpy may print as it loads, so it is imported only once the output is diverted.
    from synpano.blender.cycles import PathTracer, choose_device
    from synpano.blender.fast import FastRenderer
    from synpano.blender.stage import stage

    def reply(message: Any) -> None:
        pickle.dump(message, replies)
        replies.flush()

    settings = requests.get()
    try:
        survey = stage(settings.scene, settings.seed, settings.classes)
    except CubeSplatError as error:
        reply(error)
        return
    reply((survey, choose_device()))
    poses, indices = requests.get()
    renderer = (
        FastRenderer(settings.width, survey.indoor, survey.instance_classes, scratch)
        if settings.renderer == "fast"
        else PathTracer(settings.width, settings.samples, survey.instance_classes, scratch)
    )
    for frame in renderer.frames(poses, indices):
        reply(frame)


def main() -> None:
    scratch, requests = Path(sys.argv[1]), SimpleQueue[Any]()
    os.environ["TMPDIR"] = str(scratch)  # Blender's own temporary files go when the scratch folder does
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    listener = Thread(target=listen, args=(requests, scratch), daemon=True)
    listener.start()
    with suppress(BrokenPipeError):  # the parent is gone, and the listener is clearing up
        serve(requests, replies, scratch)
    listener.join()


if __name__ == "__main__":
    main()
