export interface Clipping {
  /** Whether some of an element or a text is on the screen, or can be scrolled onto it. */
  isOnScreen(node: Element | Text): boolean;
}

/** Computes what clipping leaves visible. It caches layout, so make one for each check. Sent to the page as source. */
export function clipping(): Clipping {
  type Range = [from: number, to: number];
  /** In the viewport's coordinates. */
  type Area = [x: Range, y: Range];
  /** The visible area for an element's content, by CSS position: absolute and fixed boxes can escape the clipping. */
  type Areas = { flow: Area; absolute: Area; fixed: Area };

  const everywhere: Range = [-Infinity, Infinity];
  const overlap = (a: Range, b: Range): Range => [Math.max(a[0], b[0]), Math.min(a[1], b[1])];
  const common = (a: Area, b: Area): Area => [overlap(a[0], b[0]), overlap(a[1], b[1])];
  const areaOf = (box: DOMRect): Area => [
    [box.left, box.right],
    [box.top, box.bottom],
  ];
  const parentOf = (node: Element | Text) =>
    node.assignedSlot ?? node.parentElement ?? (node.parentNode as ShadowRoot | null)?.host;

  /** A scroll container's opening, extended to everything that can be scrolled into it. */
  function scrolled(
    opening: Area,
    scroller: Element,
    overflows: string[],
    style: CSSStyleDeclaration,
    [x = 1, y = 1]: number[],
  ): Area {
    const room = [
      (scroller.scrollWidth - scroller.clientWidth) * x,
      (scroller.scrollHeight - scroller.clientHeight) * y,
    ];
    const offsets = [scroller.scrollLeft * x, scroller.scrollTop * y];
    const mayRunBackwards = [
      /rtl|-rl|reverse/.test(style.direction + style.writingMode + style.flexFlow),
      /reverse/.test(style.flexFlow),
    ];
    return opening.map(([from, to], axis) => {
      const [most = 0, offset = 0] = [room[axis], offsets[axis]];
      if (to <= from || !/auto|scroll/.test(overflows[axis] ?? '')) return [from, to];
      if (offset === 0 && mayRunBackwards[axis]) return [from - most, to + most];
      const behind = offset < 0 ? most + offset : offset;
      return [from - behind, to + most - behind];
    }) as Area;
  }

  /** What an element's `overflow` leaves of an area. */
  function throughOverflow(area: Area, element: Element, style: CSSStyleDeclaration): Area {
    const isContained = /paint|strict|content/.test(style.contain);
    if ((style.overflow === 'visible' && !isContained) || element === root || element === viewportStyler) return area;
    if (element instanceof SVGSVGElement && !element.ownerSVGElement)
      return common(area, areaOf(element.getBoundingClientRect()));
    if (!(element instanceof HTMLElement) || /^(inline|table-row|table-.*-group)$/.test(style.display)) return area;
    const box = element.getBoundingClientRect();
    const [x, y] = [box.width / element.offsetWidth || 0, box.height / element.offsetHeight || 0];
    const [left, top] = [box.left + element.clientLeft * x, box.top + element.clientTop * y];
    const inside = areaOf(new DOMRect(left, top, element.clientWidth * x, element.clientHeight * y));
    const overflows = [style.overflowX, style.overflowY];
    const opening = inside.map((range, axis) => (overflows[axis] === 'visible' && !isContained ? everywhere : range));
    return scrolled(common(area, opening as Area), element, overflows, style, [x, y]);
  }

  /** The bounds of `clip` or `clip-path`, which apply to all descendants. Undefined for a shape too hard to measure. */
  function cutOut(element: Element, style: CSSStyleDeclaration): Area | undefined {
    const clip = /absolute|fixed/.test(style.position) && style.clip !== 'auto' ? style.clip : style.clipPath;
    const [, shape, numbers = ''] =
      /^(rect|inset|polygon|circle|ellipse)\(([^()]*?)(?: (?:round|at) [^()]*)?\)/.exec(clip) ?? [];
    if (!shape) return undefined;
    const { left, top, width, height } = element.getBoundingClientRect();
    const values = numbers.split(/[\s,]+/);
    const length = (value = '', whole = 0) => Number.parseFloat(value) * (value.endsWith('%') ? whole / 100 : 1);
    const [up, right = up, down = up, back = right] = values;
    let x: Range = [length(back, width), width - length(right, width)];
    let y: Range = [length(up, height), height - length(down, height)];
    if (shape === 'rect') [x[1], y[1]] = [length(right), length(down)];
    else if (shape === 'polygon') {
      const along = (axis: number, whole: number) =>
        values.filter((_, at) => at % 2 === axis).map((value) => length(value, whole));
      x = [Math.min(...along(0, width)), Math.max(...along(0, width))];
      y = [Math.min(...along(1, height)), Math.max(...along(1, height))];
    } else if (shape !== 'inset') x = y = length(up, 1) === 0 ? [0, 0] : everywhere;
    if ([...x, ...y].some(Number.isNaN)) return undefined;
    return [
      [left + x[0], left + x[1]],
      [top + y[0], top + y[1]],
    ];
  }

  const holdsFixed = (style: CSSStyleDeclaration) =>
    /paint|layout|strict|content/.test(style.contain) ||
    /transform|translate|scale|rotate|perspective|filter/.test(style.willChange) ||
    ['transform', 'translate', 'scale', 'rotate', 'perspective', 'filter', 'backdrop-filter'].some(
      (name) => !/^(none|)$/.test(style.getPropertyValue(name)),
    );

  const root = document.documentElement;
  const body = document.body ?? root;
  // The viewport takes its overflow from the root, or else from the body.
  const viewportStyler = root && getComputedStyle(root).overflow === 'visible' ? body : root;
  const known = new Map<Element | undefined, Areas>();

  function ofViewport(): Areas {
    const screen = areaOf(new DOMRect(0, 0, innerWidth, innerHeight));
    const { overflowX, overflowY } = getComputedStyle(viewportStyler);
    const overflows = [overflowX, overflowY].map((overflow) => overflow.replace('visible', 'auto'));
    const page = scrolled(screen, document.scrollingElement ?? root, overflows, getComputedStyle(body), [1, 1]);
    return { flow: page, absolute: page, fixed: screen };
  }

  /** The areas that an element is placed in, with the one that applies to it as `flow`. */
  function around(element: Element, style: CSSStyleDeclaration): Areas {
    const { position } = style;
    if (position !== 'absolute' && position !== 'fixed') return within(parentOf(element));
    const isOnTop = element.matches(':modal, [popover]');
    const outer = within(isOnTop ? undefined : parentOf(element));
    return { ...outer, flow: outer[position] };
  }

  function ofContent(element: Element): Areas {
    const style = getComputedStyle(element);
    if (style.display === 'contents') return within(parentOf(element));
    const outer = around(element, style);
    const cut = cutOut(element, style);
    const left = (area: Area) => (cut ? common(area, cut) : area);
    const flow = throughOverflow(left(outer.flow), element, style);
    if (style.contentVisibility === 'auto' && style.overflowY === 'visible') {
      // With content-visibility: auto it gets its height only when scrolled to, and the page grows with it.
      const [from, to] = flow[1];
      const { top } = element.getBoundingClientRect();
      if (from < to && top <= to + 1 && top >= innerHeight) return { ...outer, flow: [flow[0], [from, Infinity]] };
    }
    if (holdsFixed(style)) return { flow, absolute: flow, fixed: flow };
    return { flow, absolute: style.position === 'static' ? left(outer.absolute) : flow, fixed: left(outer.fixed) };
  }

  function within(element: Element | undefined): Areas {
    const areas = known.get(element) ?? (element ? ofContent(element) : ofViewport());
    known.set(element, areas);
    return areas;
  }

  /** An overlap of a pixel or less does not count, unless the whole box is that small. */
  const showsIn = (area: Area) => (box: DOMRect) =>
    areaOf(box).every((range, axis) => {
      const [from, to] = overlap(range, area[axis] as Range);
      return to - from > 1 || (to > from && to - from === range[1] - range[0]);
    });

  const selection = document.createRange();

  function isOnScreen(node: Element | Text): boolean {
    if (node instanceof Text) {
      selection.selectNodeContents(node);
      return [...selection.getClientRects()].some(showsIn(within(parentOf(node)).flow));
    }
    const style = getComputedStyle(node);
    const { flow } = around(node, style);
    // Ignore a field's own clip: custom controls hide the native input that way, and it still takes input.
    const cut = node.matches('input, select, textarea') ? undefined : cutOut(node, style);
    if ([...node.getClientRects()].some(showsIn(cut ? common(flow, cut) : flow))) return true;
    const content = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    return [...content, ...(node.shadowRoot ?? node).childNodes].some(
      (inner) => (inner instanceof Element || inner instanceof Text) && isOnScreen(inner),
    );
  }

  return { isOnScreen };
}
