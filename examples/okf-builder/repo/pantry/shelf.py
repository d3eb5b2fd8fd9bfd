LONGEST_NAME = 40


class Shelf:
    """What is in stock, in memory only."""

    def __init__(self):
        self._items = set()

    def add(self, name):
        name = " ".join(name.split()).lower()
        if not name or len(name) > LONGEST_NAME:
            raise ValueError(f"Give a name of 1 to {LONGEST_NAME} characters.")
        self._items.add(name)

    def items(self):
        return sorted(self._items)
