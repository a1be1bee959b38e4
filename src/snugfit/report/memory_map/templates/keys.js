// Sends keys to the map that the reader is looking at, which need not have the focus.

const MAP_KEYS = {
  "+": (map) => map.zoom(2),
  "=": (map) => map.zoom(2),
  "-": (map) => map.zoom(0.5),
  0: (map) => map.show(map.whole),
};
const ARROWS = { ArrowLeft: [-0.2, 0], ArrowRight: [0.2, 0], ArrowUp: [0, 0.2], ArrowDown: [0, -0.2] };

class MapKeys {
  constructor(maps) {
    this.maps = maps;
    this.latest = null; // the map last pointed at, focused or jumped to
    for (const map of maps) {
      for (const type of ["pointermove", "focusin"]) map.section.addEventListener(type, () => { this.latest = map; });
    }
  }

  target() {
    if (this.latest?.inSight() > 0.25) return this.latest;
    return this.maps.filter((map) => map.inSight() > 0).sort((a, b) => b.inSight() - a.inSight())[0];
  }

  // Whether the key was used. An arrow that cannot move the map is left to scroll the page.
  press(key) {
    const map = this.target();
    if (!map) return false;
    if (key in ARROWS) {
      const before = map.view;
      map.pan(...ARROWS[key]);
      return ["start", "low"].some((edge) => Math.abs(map.view[edge] - before[edge]) > 1e-3);
    }
    MAP_KEYS[key]?.(map);
    return key in MAP_KEYS;
  }
}
