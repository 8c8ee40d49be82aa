"""A made-up catalogue, as messy as a scraped one. Its shops, brands and codes are invented too."""

import random

import pandas as pd

GROUPS = {
    "01": "Bakery and cereals",
    "02": "Dairy and eggs",
    "03": "Meat and fish",
    "04": "Drinks",
    "05": "Sweets",
}
CLASSES = {
    "01.10": ("Bread", "bread|rye loaf|baguette|sourdough|toast bread|ciabatta|milk rolls|pita"),
    "01.20": (
        "Pasta and rice",
        "spaghetti|penne|egg noodles|basmati rice|fusilli|risotto rice|lasagne sheets",
    ),
    "01.30": ("Breakfast cereals", "corn flakes|muesli|porridge oats|granola|chocolate hoops|bran flakes"),
    "02.10": ("Milk", "whole milk|skimmed milk|UHT milk|goat milk|milk 2%|buttermilk|chocolate milk"),
    "02.20": ("Yoghurt", "yoghurt|greek yogurt|kefir|skyr|crème fraîche|yoghurt drink|fromage frais"),
    "02.30": ("Cheese", "cheddar|gouda slices|mozzarella|cream cheese|gruyère|feta|goat cheese|camembert"),
    "03.10": ("Meat", "chicken breast|minced beef|pork chops|smoked ham|salami|turkey steak|liver pâté"),
    "03.20": ("Fish", "salmon fillet|tuna steak|smoked mackerel|cod fillet|herring in cream|fish fingers"),
    "04.10": ("Coffee and tea", "ground coffee|espresso beans|green tea|earl grey|café crème pads|rooibos"),
    "04.20": ("Juice and soft drinks", "orange juice|apple nectar|cola|lemonade|iced tea|tonic water"),
    "05.10": ("Chocolate", "milk chocolate|dark chocolate 70%|pralines|coffee truffles|chocolate orange"),
    "05.20": ("Biscuits", "butter biscuits|oat cookies|shortbread|gingerbread|wafers|cheese crackers"),
}
SHOPS = ("Corner Cart", "Mégamarché", "Pantry & Co")
_STRAYS = ("LED television 55 inch", "cordless drill 18V", "hiking socks", "USB-C cable 2m")
_QUALITIES = (
    "",
    "",
    "organic",
    "classic",
    "light",
    "family pack",
    "fresh",
    "extra fine",
    "farmhouse",
    "value",
)
_SIZES = ("", "250g", "500 g", "1kg", "1 L", "750ml", "6x330ml", "0,5 l", "12 pcs", "175 G")
_SYLLABLES = ("ver", "do", "mila", "kor", "ané", "lu", "tris", "bo", "sel", "na", "fjor", "qui")


def taxonomy() -> pd.DataFrame:
    leaves = [(code, title, code[:2]) for code, (title, _) in CLASSES.items()]
    groups = [(code, title, "") for code, title in GROUPS.items()]
    return pd.DataFrame([*groups, *leaves], columns=["code", "title", "parent"])


def catalogue(rows: int, month: int = 1, seed: int = 0) -> pd.DataFrame:
    """One month's `id`, `shop`, `title`, `price` and true `code`, which is empty for a stray product.

    Each month a tenth of the products leave, as many arrive, and a few are renamed.
    """
    first = (month - 1) * (rows // 10)
    products = [_product(number, month, seed) for number in range(first, first + rows)]
    return pd.DataFrame(products, columns=["id", "shop", "title", "price", "code"])


def _product(number: int, month: int, seed: int) -> tuple[str, str, str, str, str | None]:
    pick = random.Random(f"{seed} {number}")
    code = pick.choices(list(CLASSES), [3, 3, 1, 2, 2, 4, 4, 1, 3, 3, 2, 2])[0]
    brand = "".join(pick.sample(_SYLLABLES, 2)).title()
    parts = [brand, pick.choice(_QUALITIES), pick.choice(CLASSES[code][1].split("|")), pick.choice(_SIZES)]
    chance = pick.random()
    if chance < 0.01:
        return f"{number:06d}", pick.choice(SHOPS), pick.choice(_STRAYS), "49.90", None
    if chance < 0.05:  # the shop left out what the product is
        parts[2] = pick.choice(("selection", "original", "deluxe"))
    if pick.random() < 0.03 * (month - 1):
        parts[1] = "new recipe"
    title = _scraped(" ".join(filter(None, parts)), random.Random(f"{seed} {number} spelling"))
    price = (1 + number % 83 / 10) * 1.01**month
    return f"{number:06d}", SHOPS[number % len(SHOPS)], title, f"{price:.2f}", code


def _scraped(title: str, pick: random.Random) -> str:
    at = pick.randrange(len(title))
    spellings = {
        title: 12,
        title.upper(): 3,
        title.title(): 3,
        title[:at] + title[at + 1 :]: 2,
        title.replace(" ", "&nbsp;", 1): 1,
        title.replace(" ", "  "): 1,
        f'{title}\n"best buy"': 0.5,
    }
    return pick.choices(list(spellings), list(spellings.values()))[0]
