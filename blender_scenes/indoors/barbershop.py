"""A barber's shop. The seed sets its size, colours, how the chairs are turned, the posters and the stock."""

import numpy as np

from blender_scenes import building, furniture, lighting, props
from blender_scenes.building import Opening, Wall
from blender_scenes.furniture import SHELF_BASE, SHELF_PITCH
from blender_scenes.indoors import barber_props as barber
from blender_scenes.indoors import decor, fittings, outlook, seating
from blender_scenes.indoors.barber_props import COUNTER_HEIGHT
from blender_scenes.materials import (
    BLACK,
    WHITE,
    Material,
    brickwork,
    chequer,
    gloss,
    matte,
    pick,
    wall_tiles,
    wood,
)
from blender_scenes.model import Model
from blender_scenes.outdoors.setting import roam

_SCHEMES = (  # wall, joinery and leather
    ("#e4dcc6", "#2f5a4c", "#a82822"),
    ("#d9dfdc", "#2f4a6e", "#a05a2a"),
    ("#e6d9c2", "#5b6066", "#a82822"),
)
_WALNUT = ("#8f603c", "#6b4428")


def build(rng: np.random.Generator) -> None:
    width, length, height = rng.uniform(5.6, 6.1), rng.uniform(8.4, 9.2), rng.uniform(3.15, 3.35)
    paint, joinery, leather = _SCHEMES[rng.integers(len(_SCHEMES))]
    floor = chequer("#e2dfd8", "#303034", rng.uniform(0.3, 0.4))
    walls = front, left, back, right = building.room(width, length, height, floor, matte(WHITE))
    _shopfront(rng, front, matte(paint), gloss(joinery))
    _stations(rng, left, gloss(joinery), gloss(leather, 0.32))
    _back(rng, back, matte(paint), joinery)
    _waiting_side(rng, right, gloss(joinery))
    for wall in walls:
        fittings.cornice(wall, 0.14, gloss(WHITE))
    beams = Model("ceiling")
    for y in 1.8 * np.arange(-2, 3):
        beams.box((width, 0.16, 0.16), (0, y, -0.08), wood(*_WALNUT), 0.012)
    beams.place((0, 0, height))
    fan, lamp = barber.ceiling_fan(wood(*_WALNUT)), fittings.pendant(0.55, 0.2, gloss(joinery, 0.25))
    for y in (-2.7, 0.9):
        fan.place((0.6, y, height), rng.uniform(0, 72))
    for y in (-2.7, -0.9, 0.9, 2.7):
        lamp.place((1.5 - width / 2, y, height))
    roam((1.6 - width / 2, width / 2), (-length / 2, length / 2), 2.0)  # not between the chairs and the mirrors
    lighting.soft_light((width - 1.0, length - 1.0), (0, 0, height - 0.2), (0, 0, 0), 1.3, "#fff8f0")
    lighting.soft_light((width - 0.8, 2.0), front.point(0, 1.7, 0.2), (-90, 0, 0), 1.9, "#eef4ff")
    lighting.soft_light((width - 2, length - 2), (0, 0, 2.2), (180, 0, 0), 0.45, "#fff8f0")


def _shopfront(rng: np.random.Generator, wall: Wall, paint: Material, joinery: Material) -> None:
    window, door = Opening(-0.85, 3.3, 0.6, 2.75), Opening(wall.length / 2 - 0.9, 1.0, 0, 2.75)
    wall.build(paint, joinery, [window, door], joinery)
    fittings.glaze(wall, window, 1, 1, joinery)
    fittings.glaze(wall, door._replace(bottom=0.55), 1, 2, joinery)
    fittings.architrave(wall, door, joinery)
    leaf = Model("door")
    leaf.box((door.width, 0.06, 0.55), (0, 0.14, 0.275), joinery)
    leaf.tube([(-0.46, 0.12, 0.95), (-0.46, 0.04, 0.95), (-0.46, 0.04, 1.35), (-0.46, 0.12, 1.35)], 0.012, joinery)
    wall.put(leaf, door.centre)
    wall.put(fittings.notice("OPEN", (0.42, 0.2), "#b5352c"), door.centre, 1.45, -0.11)
    lettering = Model("sign")  # painted to be read from the street
    lettering.text("BARBER", 0.6, (0, 0, 0), matte(barber.GOLD))
    wall.put(lettering, window.centre, 2.05, -0.13, turn=180)
    wall.put(barber.barber_pole(), (window.centre + window.width / 2 + door.centre - door.width / 2) / 2, 1.75)
    wall.put(props.pot_plant(rng, 1.1), rng.uniform(-0.6, 0.2), out=0.55)
    outlook.terrace(rng, wall, 0)
    outlook.town_sky(rng, 1.7)


def _stations(rng: np.random.Generator, wall: Wall, joinery: Material, leather: Material) -> None:
    wall.build(wall_tiles("#eceae2", "#e2e0d8", "#8d8a84"), None)
    walnut, pitch, sconce = wood(*_WALNUT), 1.8, fittings.sconce()
    cupboard = furniture.cupboard(pitch - 0.04, COUNTER_HEIGHT - 0.03, walnut, joinery)
    top, looking_glass, basin = Model("counter"), fittings.mirror(1.2, 1.35, walnut), barber.basin()
    top.box((4 * pitch + 0.06, 0.54, 0.03), (0, -0.27, COUNTER_HEIGHT - 0.015), gloss("#dcd8d0", 0.22), 0.008)
    wall.put(top, 0)
    for along in pitch * (np.arange(4) - 1.5):
        wall.put(cupboard, along, out=0.03)
        wall.put(looking_glass, along, 1.85)
        wall.put(basin, along, COUNTER_HEIGHT, 0.28)
        wall.put(barber.tools(), along + 0.5, COUNTER_HEIGHT, 0.36)
        wall.put(decor.bottles(rng, 0.55), along - 0.58, COUNTER_HEIGHT, 0.1)
        wall.put(barber.towels(int(rng.integers(1, 5))), along - 0.5, COUNTER_HEIGHT, 0.36, rng.normal(0, 8))
        turn = 180 + rng.choice([-1, 1]) * rng.uniform(20, 130)
        wall.put(barber.barber_chair(leather, rng.random() < 0.5), along, out=1.5, turn=turn)
        if rng.random() < 0.5:
            wall.put(barber.clippings(rng), along + 0.3, out=2.0)
    for along in pitch * (np.arange(5) - 2):
        wall.put(sconce, along, 2.05)


def _back(rng: np.random.Generator, wall: Wall, paint: Material, joinery: str) -> None:
    door, walnut = Opening(0.85 - wall.length / 2, 0.9, 0, 2.1), wood(*_WALNUT, "z")
    wall.build(paint, gloss(joinery), [door], gloss(joinery))
    fittings.panelled_door(wall, door, walnut, gloss(joinery))
    wall.put(barber.shop_sign(joinery, rng.integers(1920, 1990)), 0.45, 2.48)
    wall.put(barber.barber_pole(), door.centre + 0.85, 1.3)
    wall.put(props.clock(rng, fittings.brass()), door.centre, 2.6)
    for along in (-0.2, 0.85):
        wall.put(furniture.bookcase(1.0, 5, walnut), along, out=0.02)
        for shelf in range(5):
            stock = decor.bottles(rng, 0.92) if shelf else barber.towels(5)
            wall.put(stock, along, SHELF_BASE + shelf * SHELF_PITCH, 0.22)
    wall.put(barber.broom(wood("#c9a06c", "#b98a55", "z")), 1.7)
    wall.put(props.waste_bin(BLACK), 2.15, out=0.25)


def _waiting_side(rng: np.random.Generator, wall: Wall, joinery: Material) -> None:
    wall.build(brickwork(), joinery, trim=joinery)
    walnut, start = wood(*_WALNUT), -wall.length / 2
    wall.put(fittings.coat_stand(rng, walnut, ("#3a3a40", "#a8824f")), start + 1.3, out=0.4)
    wall.put(barber.price_list(rng, walnut), start + 2.5, 2.15)
    wall.put(furniture.cupboard(1.35, 1.0, walnut, joinery), start + 2.5, out=0.03)
    wall.put(decor.monitor(), start + 2.15, 1.0, 0.18)
    wall.put(decor.vase(rng, 0.2, 7), start + 2.95, 1.0, 0.25)
    hide = gloss(pick(rng, ("#8a4e2a", "#5e3a28")), 0.38)
    wall.put(seating.sofa(3, hide, walnut), 0.5, out=0.04)
    wall.put(seating.sofa(1, hide, walnut), 2.5, out=0.15, turn=-rng.uniform(5, 20))
    wall.put(seating.table(1.1, 0.55, seating.LOW_TABLE_HEIGHT, walnut), 0.6, out=1.5, turn=rng.normal(0, 4))
    wall.put(props.book_pile(rng, 3), 0.35, seating.LOW_TABLE_HEIGHT, 1.5, rng.uniform(0, 90))
    wall.put(decor.mug(rng), 0.9, seating.LOW_TABLE_HEIGHT, 1.45)
    for along in 0.75 * np.arange(5) - 0.45:
        wall.put(barber.style_poster(rng), along, 1.85)
