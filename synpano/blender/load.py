"""Reading a user's file into Blender without running any code that it holds."""

from pathlib import Path
from typing import Any

import bpy

from cubesplat.errors import CubeSplatError


def load(path: Path) -> tuple[Any, list[str]]:
    """A Blender scene with the file's content, which is not the scene that is rendered; and notes for the user."""
    try:
        return _append(path) if path.suffix.lower() == ".blend" else (_import(path), [])
    except (OSError, RuntimeError) as error:
        cause = str(error).strip().splitlines()[-1].removeprefix("Error: ")
        raise CubeSplatError(f"Blender cannot read {path} ({cause}): save or export it again") from None


def _append(path: Path) -> tuple[Any, list[str]]:
    """Opening the file would evaluate its drivers and adopt its compositor, which can write files."""
    bpy.context.scene.name = "rendered"  # or the user's "Scene" would be renamed
    with bpy.data.libraries.load(str(path), recursive=True) as (stored, loaded):
        loaded.scenes, scripts = stored.scenes, len(stored.texts)
    if not loaded.scenes:
        raise CubeSplatError(f"{path} holds no scene: open it in Blender, put its objects in a scene and save it")
    drivers = _remove_drivers()
    scene, notes = max(loaded.scenes, key=lambda scene: len(scene.objects)), []
    if len(loaded.scenes) > 1:
        notes.append(f"the file has {len(loaded.scenes)} scenes: using '{scene.name}', which has the most objects")
    if scripts or drivers:
        notes.append(f"the file's scripts ({scripts}) and drivers ({drivers}) are not run: saved values are used")
    return scene, notes


def _remove_drivers() -> int:
    """Blender evaluates simple expressions even when scripts are off."""
    count = 0
    for block in bpy.data.user_map():
        for owner in (block, getattr(block, "node_tree", None)):
            if animation := getattr(owner, "animation_data", None):
                for driver in list(animation.drivers):
                    animation.drivers.remove(driver)
                    count += 1
    return count


def _import(path: Path) -> Any:
    rendered, scene = bpy.context.scene, bpy.data.scenes.new("imported")
    bpy.context.window.scene = scene
    if path.suffix.lower() == ".obj":
        bpy.ops.wm.obj_import(filepath=str(path), use_split_groups=True)
    else:
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    bpy.context.window.scene = rendered
    return scene
