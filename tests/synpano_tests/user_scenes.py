"""Save scenes as a user would, then stage each. Run as a script, so that bpy stays out of pytest."""

import pickle
import sys
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

from cubesplat.errors import CubeSplatError
from synpano.blender.stage import stage

FOLDER = Path(sys.argv[1])


def add(name, data=None, at=(0, 0, 0), into=None):
    thing = bpy.data.objects.new(name, data)
    thing.location = at
    (into or bpy.context.scene.collection).objects.link(thing)
    return thing


def box(name, size, at, into=None):
    mesh = bpy.data.meshes.new("Cube")
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * size
    mesh.from_pydata(corners, [], [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    return add(name, mesh, at, into)


def collection(name, linked=True):
    made = bpy.data.collections.new(name)
    if linked:
        bpy.context.scene.collection.children.link(made)
    return made


def painted(thing, image=None):
    material = bpy.data.materials.new("paint")
    thing.data.materials.append(material)
    tree = material.node_tree
    if image:
        Image.new("RGB", (2, 2), "teal").save(FOLDER / image)
        texture = tree.nodes.new("ShaderNodeTexImage")
        texture.image = bpy.data.images.load(str(FOLDER / image))
        tree.links.new(texture.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    return tree


def save(name):
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / name), copy=True)


def house():
    """A room with its floor at z = 5 and an open doorway, far from the origin, beside a larger solid on a plain."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    box("Plane", (500, 500, 1), (0, 0, 4.5))
    box("Monolith", (20, 20, 6), (70, 0, 8))
    shell = collection("Walls")
    for size, at in (((6, 0.2), (40, 4)), ((6, 0.2), (40, -4)), ((0.2, 8), (37, 0)), ((0.2, 6.5), (43, 0.75))):
        box("Cube", (*size, 3), (*at, 6.5), shell)
    box("Ceiling", (6.2, 8.2, 0.2), (40, 0, 8.1))
    painted(box("DiningTable", (2.5, 2.5, 0.1), (40, 0, 5.75)), "cloth.png")
    painted(box("floor_lamp.001", (0.2, 0.2, 1.8), (37.5, 3.5, 5.9)), "shade.png")


def unusual_objects():
    row = box("Crates", (0.3, 0.3, 0.3), (37.5, -3.5, 5.15))
    array = row.modifiers.new("only in renders", "ARRAY")
    array.count, array.show_viewport = 3, False
    row.modifiers.new("only on screen", "SUBSURF").show_render = False
    box("Sofa", (1, 1, 1), (41, 2, 5.5)).hide_render = True
    box("Bed", (1, 1, 0.4), (42, 3, 5.2)).hide_viewport = True
    box("Curtain", (1, 1, 1), (39, 2, 7)).visible_camera = False
    box("Sink", (1, 1, 1), (41, 2, 5.5), collection("Drafts"))
    bpy.context.view_layer.layer_collection.children["Drafts"].exclude = True
    box("Thing", (0.2, 0.2, 0.2), (42, 0, 5.1))["class"] = "Robot"

    swollen = box("Bag", (0.2, 0.2, 0.2), (42.5, 1, 5.2))
    swollen.shape_key_add()
    key = swollen.shape_key_add()
    key.value = 1
    for point in key.data:
        point.co *= 2
    smooth = box("Clock", (0.2, 0.2, 0.2), (42.5, 2, 7)).modifiers.new("finer in renders", "SUBSURF")
    smooth.levels, smooth.render_levels = 0, 2

    seat = collection("Asset", linked=False)
    box("Stool", (0.4, 0.4, 0.4), (0, 0, 0.2), seat)
    for x in (39, 41):
        holder = add("Empty", at=(x, -2, 5))
        holder.instance_type, holder.instance_collection = "COLLECTION", seat

    tree = bpy.data.node_groups.new("scatter", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    line, cube, scatter = (tree.nodes.new(f"GeometryNode{n}") for n in ("MeshLine", "MeshCube", "InstanceOnPoints"))
    line.inputs["Count"].default_value, cube.inputs["Size"].default_value = 3, (0.1, 0.1, 0.1)
    tree.links.new(line.outputs[0], scatter.inputs["Points"])
    tree.links.new(cube.outputs[0], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    box("Books", (1, 1, 1), (37.3, 0, 5.5)).modifiers.new("scatter", "NODES").node_group = tree

    add("Sign", bpy.data.curves.new("letters", "FONT"), (38, 3, 5.01)).data.body = "L"
    add("Plant", bpy.data.metaballs.new("blob"), (42.5, -1, 5.2)).data.elements.new().radius = 0.6
    bpy.data.objects["Thing"].modifiers.new("fur", "PARTICLE_SYSTEM").particle_system.settings.type = "HAIR"
    add("Smoke", bpy.data.volumes.new("smoke"))
    fog = painted(box("Fog", (5, 7, 2.5), (40, 0, 6.5)))
    fog.links.clear()
    fog.links.new(fog.nodes.new("ShaderNodeVolumeScatter").outputs[0], fog.nodes["Material Output"].inputs["Volume"])


def with_code():
    """Each script and Python driver leaves a file behind if it runs. The simple driver lifts the bed."""

    def mark(name):
        return f"open({name!r}, 'w').close() or 0"

    script = bpy.data.texts.new("on_load.py")
    script.write(mark("script.ran"))
    script.use_module = True
    bpy.context.scene["script"] = script
    table, bed = bpy.data.objects["DiningTable"], box("Bed", (1, 1, 0.4), (42, 3, 5.2))
    roughness = table.active_material.node_tree.nodes["Principled BSDF"].inputs["Roughness"]
    table.driver_add("rotation_euler", 2).driver.expression = mark("object.ran")
    roughness.driver_add("default_value").driver.expression = mark("material.ran")
    bed.driver_add("location", 2).driver.expression = "100 + frame"
    bpy.data.libraries.write(str(FOLDER / "code.blend"), {bpy.context.scene})


def link(name):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    with bpy.data.libraries.load(str(FOLDER / name), link=True) as (stored, loaded):
        loaded.objects = stored.objects
    for thing in loaded.objects:
        bpy.context.scene.collection.objects.link(thing)


def village():
    """Modelled in centimetres."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.unit_settings.scale_length = 0.01
    box("Plane", (50000, 50000, 100), (0, 0, -50))
    for x, y in ((0, 1200), (1300, 200), (-1200, 0), (300, -1300)):
        box("House", (700, 700, 600), (10000 + x, y, 300))


def staged(name, classes=None):
    try:
        survey = stage(str(FOLDER / name), 0, classes and str(FOLDER / classes))
    except CubeSplatError as error:
        return error
    lamps = [
        (thing.data.type, np.array(thing.location)) for thing in bpy.context.scene.objects if thing.type == "LIGHT"
    ]
    return survey, lamps


def marks():
    return {path.stem for path in FOLDER.glob("*.ran")}


def main():
    results = {}
    (FOLDER / "apart").mkdir()
    house()
    bpy.ops.export_scene.gltf(filepath=str(FOLDER / "house.glb"))
    bpy.ops.export_scene.gltf(filepath=str(FOLDER / "apart" / "house.gltf"), export_format="GLTF_SEPARATE")
    bpy.ops.wm.obj_export(filepath=str(FOLDER / "house.obj"))
    with_code()
    house()
    unusual_objects()
    add("Light", bpy.data.lights.new("light", "POINT"), (40, 0, 7.5))
    save("house.blend")
    link("house.blend")
    box("Plane", (10, 10, 1), (0, 0, -0.5))
    bpy.data.libraries[0].filepath = str(FOLDER / "moved.blend")
    save("unlinked.blend")
    link("code.blend")
    bpy.data.libraries.write(str(FOLDER / "linked code.blend"), {bpy.context.scene})
    village()
    save("village.blend")
    add("roam", at=(9000, -1000, 250)).scale = 500, 400, 100
    save("roam.blend")
    box("Cube", (1, 1, 1), (0, 0, 0)).modifiers.new("many", "ARRAY").count = 450_000
    bpy.data.libraries.write(str(FOLDER / "huge.blend"), {bpy.context.scene})
    bpy.ops.wm.read_factory_settings(use_empty=True)
    save("empty.blend")
    (FOLDER / "tiny.obj").write_text("v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nf 1 2 3\n")
    for suffix in ("blend", "glb", "obj"):
        (FOLDER / f"broken.{suffix}").write_text("<html>Not found</html>")
    for file in sorted(FOLDER.iterdir()):
        if file.suffix in (".blend", ".glb", ".obj"):
            results[file.name] = staged(file.name)

    (FOLDER / "classes.json").write_text('{"mono*": "Rock", "stool": "bench", "Walls": "building", "Piano": "desk"}')
    results["mapped"], results["again"] = staged("house.blend", "classes.json"), staged("house.blend")
    Image.new("RGB", (2, 2), "red").save(FOLDER / "cloth.png")
    results["repainted"] = staged("house.blend")
    (FOLDER / "cloth.png").unlink()
    (FOLDER / "apart" / "cloth.png").unlink()
    for name in ("house.blend", "house.obj", "apart/house.gltf"):
        results[f"{name} without cloth"] = staged(name)
    (FOLDER / "apart" / "house.bin").unlink()
    results["missing buffer"] = staged("apart/house.gltf")
    (FOLDER / "house.mtl").unlink()
    results["missing materials"] = staged("house.obj")

    results["ran when staged"] = marks()
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "code.blend"), use_scripts=True)
    bpy.context.window.scene = max(bpy.data.scenes, key=lambda scene: len(scene.objects))
    bpy.context.view_layer.update()
    results["ran when trusted"], results["bed when trusted"] = marks(), bpy.data.objects["Bed"].location.z
    (FOLDER / "results.pickle").write_bytes(pickle.dumps(results))


main()
