"""Reads the XRL-DINE dashboard as a person does: by its labels, its tooltips and its tables."""


class Dashboard:
    def __init__(self, page):
        self.page = page
        page.wait_for_selector(".dine-plot")

    def part(self, name):
        return self.page.locator(f".dine [data-part={name}]")

    def plot(self, name):
        return self.part(name).locator(".dine-plot")

    @property
    def step(self):
        return int(self.page.get_by_role("textbox", name="Step").input_value())

    def go_to(self, t):
        box = self.page.get_by_role("textbox", name="Step")
        box.fill(str(t))
        box.press("Enter")

    def press(self, name):
        self.page.locator(".dine").get_by_role("button", name=name, exact=True).click()

    def point(self, name, t):
        """Moves the pointer into a chart, above a step's number on its axis."""
        plot = self.plot(name)
        plot.evaluate("plot => plot.scrollIntoView({block: 'center'})")
        number, chart = plot.get_by_text(str(t), exact=True).last.bounding_box(), plot.bounding_box()
        place = number["x"] + number["width"] / 2, chart["y"] + chart["height"] / 2
        self.page.mouse.move(*place)
        return place

    def click(self, name, t):
        self.page.mouse.click(*self.point(name, t))

    def tip(self):
        """The tooltip's lines, the title first."""
        tip = self.page.locator(".dine-tip")
        return tip.inner_text().replace("−", "-").splitlines() if tip.is_visible() else []

    def table(self, name):
        """By each row's heading, its cells by their columns' headings."""
        script = "table => [...table.rows].map(row => [...row.cells].map(cell => cell.innerText.replace('−', '-')))"
        heads, *rows = self.part(name).locator("table").evaluate(script)
        return {row[0]: dict(zip(heads[1:], row[1:], strict=True)) for row in rows}
