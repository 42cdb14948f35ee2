"""Pictures with enough texture to identify: a cover, and a photo of it amid clutter."""
import random

from PIL import Image, ImageDraw


def scribble(seed, side):
    chance = random.Random(seed)
    image = Image.new("RGB", (side, side), tuple(chance.choices(range(256), k=3)))
    draw = ImageDraw.Draw(image)
    for _ in range(side):
        x, y = chance.choices(range(side), k=2)
        corners = [(x + chance.randint(-25, 25), y + chance.randint(-25, 25)) for _ in range(3)]
        draw.polygon(corners, tuple(chance.choices(range(256), k=3)))
    return image


def cover(number):
    return scribble(number, 200)


def on_a_table(picture, seed):
    """The picture fills the middle half of the width and of the height."""
    table = scribble(f"table {seed}", 320)
    table.paste(picture.resize((160, 160), Image.BICUBIC), (80, 80))
    return table
