"""Additions to every material: outputs for its normal and albedo, and a switch that ends paths at rough surfaces."""

from typing import Any

import bpy

Tree = Any  # bpy ships no type information
Node = Any
Socket = Any

NORMAL, ALBEDO = "surface normal", "cached albedo"  # the names of the two passes
SHARP = 0.2  # reflections of a lower roughness move too quickly to be cached
_GLOW = 0.5  # fainter emission is cached with the gloss
# The albedo of what has to be traced. Any share of it in a mix makes the whole negative, so one socket carries both.
_TRACE = (-1e9, -1e9, -1e9)
_BLACK = (0.0, 0.0, 0.0)


def add_surface_passes() -> Socket:
    """Returns a switch. While it is 1, a camera ray that first meets a non-negative albedo ends there, unlit."""
    for name in (NORMAL, ALBEDO):
        bpy.context.view_layer.aovs.add().name = name
    shared = bpy.data.node_groups.new("end paths", "ShaderNodeTree")
    shared.interface.new_socket("end", in_out="OUTPUT", socket_type="NodeSocketFloat")
    path, switch = _node(shared, "LightPath").outputs, _node(shared, "Value").outputs[0]
    direct = _math(shared, "LESS_THAN", path["Transparent Depth"], 0.5)
    ends = _math(shared, "MULTIPLY", switch, _math(shared, "MULTIPLY", path["Is Camera Ray"], direct))
    shared.links.new(ends, shared.nodes.new("NodeGroupOutput").inputs[0])

    trees = _material_trees()
    # What a volume adds to a ray depends on the ray, so with one in the scene nothing is cached.
    foggy = any(_has_volume(tree) for tree in (*trees, *(world.node_tree for world in bpy.data.worlds if world.users)))
    for tree in trees:
        surface = (tree.get_output_node("CYCLES") or _node(tree, "OutputMaterial")).inputs["Surface"]
        albedo = _TRACE if foggy else _albedo(tree, surface)
        albedo = _add(tree, albedo, _BLACK)  # a colour input would clamp a negative constant
        _node(tree, "OutputAOV", albedo, aov_name=ALBEDO)
        # Cycles' own normal pass includes bump maps, which a path that ends here does not evaluate.
        _node(tree, "OutputAOV", _node(tree, "NewGeometry").outputs["Normal"], aov_name=NORMAL)
        if surface.is_linked:
            cached = _math(tree, "GREATER_THAN", _node(tree, "SeparateXYZ", albedo).outputs[0], -1e-30)
            end = _math(tree, "MULTIPLY", cached, _node(tree, "Group", node_tree=shared).outputs[0])
            tree.links.new(_node(tree, "MixShader", end, surface).outputs[0], surface)
    return switch


def _albedo(tree: Tree, shader: Socket) -> Any:
    """The diffuse colour of whatever feeds a shader input, as a socket or a value."""
    if not shader.is_linked:
        return _TRACE
    node, source = shader.links[0].from_node, shader.links[0].from_socket
    inputs = node.inputs
    match "MUTED" if node.mute else node.type:
        case "REROUTE":
            return _albedo(tree, inputs[0])
        case "MIX_SHADER":
            return _mix(tree, inputs[0], _albedo(tree, inputs[1]), _albedo(tree, inputs[2]))
        case "ADD_SHADER":
            return _add(tree, _albedo(tree, inputs[0]), _albedo(tree, inputs[1]))
        case "BSDF_DIFFUSE" | "BSDF_TRANSLUCENT":
            return _feed(inputs["Color"])
        case "BSDF_GLOSSY" | "BSDF_METALLIC":
            return _mix(tree, _math(tree, "LESS_THAN", inputs["Roughness"], SHARP), _BLACK, _TRACE)
        case "BSDF_PRINCIPLED":
            diffuse = _mix(tree, inputs["Metallic"], inputs["Base Color"], _BLACK)
            return _mix(tree, _needs_tracing(tree, inputs), diffuse, _TRACE)
        case "GROUP" if node.node_tree and not node.node_tree.library:
            return _group_albedo(node, source)
    return _TRACE


def _needs_tracing(tree: Tree, principled: Any) -> Socket:
    sharp, sharp_coat = (_math(tree, "LESS_THAN", principled[name], SHARP) for name in ("Roughness", "Coat Roughness"))
    emitted = _math(tree, "MULTIPLY", principled["Emission Color"], principled["Emission Strength"])
    total = _math(tree, "SUBTRACT", 1, principled["Alpha"])
    for reason in (
        (sharp, 1),
        (sharp_coat, principled["Coat Weight"]),
        (_math(tree, "GREATER_THAN", emitted, _GLOW), 1),
        (principled["Transmission Weight"], 1),
    ):
        total = _math(tree, "MULTIPLY_ADD", *reason, total)
    return _math(tree, "GREATER_THAN", total, 1e-4)


def _group_albedo(group: Node, source: Socket) -> Socket:
    """Gives the group one more output, once for all the materials that use it."""
    tree, name = group.node_tree, f"{ALBEDO} {source.identifier}"
    if name not in group.outputs:
        tree.interface.new_socket(name, in_out="OUTPUT", socket_type="NodeSocketVector")
        for end in [node for node in tree.nodes if node.type == "GROUP_OUTPUT"]:
            shader = next(socket for socket in end.inputs if socket.identifier == source.identifier)
            _connect(tree, _albedo(tree, shader), end.inputs[name])
    return group.outputs[name]


def _has_volume(tree: Tree) -> bool:
    output = tree and tree.get_output_node("CYCLES")
    return bool(output and output.inputs["Volume"].is_linked)


def _material_trees() -> list[Tree]:
    """Faces with no material first get one like Blender's default, so that they too can be edited."""
    plain = bpy.data.materials.new("plain")
    for thing in bpy.data.objects:
        if thing.type == "MESH" and not thing.material_slots:
            thing.data.materials.append(plain)
        for slot in thing.material_slots:
            slot.material = slot.material or plain
    return [material.node_tree for material in bpy.data.materials if material.node_tree and material.users]


def _mix(tree: Tree, share: Any, first: Any, second: Any) -> Socket:
    node = _node(tree, "Mix", share, data_type="VECTOR")
    _connect(tree, first, node.inputs["A"])
    _connect(tree, second, node.inputs["B"])
    return node.outputs["Result"]


def _add(tree: Tree, first: Any, second: Any) -> Socket:
    return _node(tree, "VectorMath", first, second, operation="ADD").outputs[0]


def _math(tree: Tree, operation: str, *values: Any) -> Socket:
    return _node(tree, "Math", *values, operation=operation).outputs[0]


def _node(tree: Tree, kind: str, *values: Any, **fields: Any) -> Node:
    node = tree.nodes.new(f"ShaderNode{kind}")
    for name, value in fields.items():
        setattr(node, name, value)
    for value, socket in zip(values, node.inputs, strict=False):
        _connect(tree, value, socket)
    return node


def _connect(tree: Tree, value: Any, socket: Socket) -> None:
    """`value` is a constant, an output, or an input whose feed is to be shared."""
    if isinstance(value, bpy.types.NodeSocket) and not value.is_output:
        value = _feed(value)
    if isinstance(value, bpy.types.NodeSocket):
        tree.links.new(value, socket)
    elif socket.type == "VALUE":
        socket.default_value = max(value[:3]) if isinstance(value, tuple) else value
    else:
        socket.default_value = value[: len(socket.default_value)]


def _feed(socket: Socket) -> Any:
    if socket.is_linked:
        return socket.links[0].from_socket
    return socket.default_value if socket.type == "VALUE" else tuple(socket.default_value)
