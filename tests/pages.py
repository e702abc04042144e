"""What every page must do in a browser."""

from axe_playwright_python.sync_playwright import Axe

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}


def faults_of(page):
    """Serious violations in light and dark, with all unfolded, and any overflow on a phone."""
    page.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    found = []
    for scheme, size in (("light", DESKTOP), ("dark", PHONE)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        found += [
            f"{scheme}: {violation['id']}: {violation['nodes'][0]['html'][:200]}"
            for violation in Axe().run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
        ]
        if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
            found.append(f"wider than {size['width']} pixels")
    return found
