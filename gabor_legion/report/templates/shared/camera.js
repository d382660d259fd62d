// Pan and zoom over an image, by mouse, touch and keyboard. The report and the viewer both use it.

const CLOSEST = 48; // Screen pixels for one pixel of the image.
const KEY_STEP = 60;
const DIRECTIONS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Camera {
  // The image's pixel (column, row) is at (x + column * scale, y + row * scale) in the stage.
  x = 0;
  y = 0;
  scale = 1;
  #size = [1, 1];
  #fitted = true;
  #pointers = new Map();

  /** `drags` says whether one pointer moves the image. Two fingers always do. */
  constructor(stage, onChange, drags = () => true) {
    Object.assign(this, { stage, onChange });
    new ResizeObserver(() => (this.#fitted ? this.fit() : this.pan(0, 0))).observe(stage);
    stage.addEventListener("wheel", (event) => this.#turn(event), { passive: false });
    stage.addEventListener("pointerdown", (event) => {
      stage.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, { at: this.place(event), drags: drags(event) });
    });
    stage.addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel"]) {
      stage.addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
  }

  get centre() {
    return [this.stage.clientWidth / 2, this.stage.clientHeight / 2];
  }

  /** Where in the stage a pointer is. */
  place({ clientX, clientY }) {
    const { left, top } = this.stage.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** The image's column and row, with their fractions, at a place in the stage. */
  toImage([left, top]) {
    return [(left - this.x) / this.scale, (top - this.y) / this.scale];
  }

  /** Look at the whole of an image of this size. */
  show(width, height) {
    this.#size = [width, height];
    this.fit();
  }

  fit() {
    this.scale = this.#fittingScale;
    [this.x, this.y] = this.centre.map((half, axis) => half - (this.#size[axis] * this.scale) / 2);
    this.#fitted = true;
    this.onChange();
  }

  zoomTo(scale, about = this.centre) {
    const [column, row] = this.toImage(about);
    this.scale = clamp(scale, Math.min(this.#fittingScale / 2, 1), CLOSEST);
    [this.x, this.y] = [about[0] - column * this.scale, about[1] - row * this.scale];
    this.pan(0, 0);
  }

  /** The stage's centre stays on the image, so that the image cannot be lost. */
  pan(right, down) {
    [this.x, this.y] = [this.x + right, this.y + down].map((corner, axis) =>
      clamp(corner, this.centre[axis] - this.#size[axis] * this.scale, this.centre[axis]),
    );
    this.#fitted = false;
    this.onChange();
  }

  /** Act on a key, and say whether it was one of the camera's. */
  press({ key, shiftKey }) {
    if (shiftKey && key in DIRECTIONS) this.pan(...DIRECTIONS[key].map((sign) => sign * KEY_STEP));
    else if (key === "+" || key === "=") this.zoomTo(this.scale * 2);
    else if (key === "-") this.zoomTo(this.scale / 2);
    else if (key === "z") this.zoomTo(1);
    else if (key === "f") this.fit();
    else return false;
    return true;
  }

  get #fittingScale() {
    const scales = this.centre.map((half, axis) => Math.max(2 * half, 1) / this.#size[axis]);
    return Math.min(...scales, CLOSEST);
  }

  #turn(event) {
    event.preventDefault();
    // A pinch on a touchpad comes as small turns of the wheel, with the control key down.
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    this.zoomTo(this.scale * 2 ** clamp(-pixels / 300, -1, 1), this.place(event));
  }

  #drag(event) {
    const pointer = this.#pointers.get(event.pointerId);
    if (!pointer) return;
    const [from, to] = [pointer.at, this.place(event)];
    pointer.at = to;
    const other = [...this.#pointers.values()].find((each) => each !== pointer)?.at;
    if (other) {
      const span = ([left, top]) => Math.hypot(left - other[0], top - other[1]) || 1;
      this.zoomTo(
        (this.scale * span(to)) / span(from),
        [0, 1].map((i) => (from[i] + other[i]) / 2),
      );
      this.pan((to[0] - from[0]) / 2, (to[1] - from[1]) / 2);
    } else if (pointer.drags) {
      this.pan(to[0] - from[0], to[1] - from[1]);
    }
  }
}
