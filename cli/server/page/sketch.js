// Searching with a drawing, anew after each stroke. The strokes are in the URL, so Back undoes one.
import {json} from './api.js';
import {button, clamp, el, fill, notice, onDrag} from './dom.js';
import {filterRow} from './filters.js';
import {nearestSection} from './nearest.js';
import {amend, setTitle} from './router.js';

const GRID = 256, SCALE = 2, PEN_WIDTH = 3, LEAST_STEP = 3;

// A stroke is x, y, x, y... on the grid. In the URL each number is two hex digits.
const encode = strokes =>
  strokes.map(stroke => stroke.map(at => at.toString(16).padStart(2, '0')).join('')).join('-');
const decode = text => (text.match(/([0-9a-f]{4})+/g) ?? [])
  .map(stroke => stroke.match(/../g).map(digits => parseInt(digits, 16)));

function draw(canvas, strokes) {
  const pen = canvas.getContext('2d');
  pen.setTransform(SCALE, 0, 0, SCALE, 0, 0);
  Object.assign(pen,
    {fillStyle: '#fff', lineWidth: PEN_WIDTH, lineCap: 'round', lineJoin: 'round'});
  pen.fillRect(0, 0, GRID, GRID);
  pen.beginPath();
  for (const stroke of strokes) {
    pen.moveTo(stroke[0], stroke[1]);
    for (let at = 0; at < stroke.length; at += 2) pen.lineTo(stroke[at], stroke[at + 1]);
  }
  pen.stroke();
}

export function sketchView({parameters, signal}) {
  let strokes = decode(parameters.strokes ?? '');
  const canvas = el('canvas.picture.sketch',
    {width: GRID * SCALE, height: GRID * SCALE, role: 'img', 'aria-label': 'Your sketch'});
  const results = el('div');
  // Only the model can tell what a line drawing shows.
  const nearest = nearestSection(parameters, signal, async (options, own) => json('/api/query', {
    body: await new Promise(resolve => canvas.toBlob(resolve)), signal: own,
    parameters: {...options, kind: options.kind || 'any', weights: 'model=1'}}));
  function refresh() {
    draw(canvas, strokes);
    fill(results, strokes.length ? nearest.node
      : notice('Draw the outline of an object', 'The nearest objects appear after each stroke.'));
    if (strokes.length) nearest.refresh();
  }
  function change(to) {
    strokes = to;
    amend({strokes: encode(strokes)});
    refresh();
  }
  const point = (x, y) => [x, y].map(share => Math.round(clamp(share) * (GRID - 1)));
  onDrag(canvas, {
    start: (x, y) => strokes.push(point(x, y)),
    move(x, y) {
      const stroke = strokes.at(-1), next = point(x, y);
      if (Math.hypot(next[0] - stroke.at(-2), next[1] - stroke.at(-1)) < LEAST_STEP) return;
      stroke.push(...next);
      draw(canvas, strokes);
    },
    end: () => change(strokes),
  });
  setTitle('Sketch');
  refresh();
  return [el('h1', 'Search with a sketch'), el('div.split.wide',
    el('aside', el('div.panel', canvas, el('div.actions',
      button('Undo', () => change(strokes.slice(0, -1))), button('Clear', () => change([]))))),
    el('div.stack', filterRow(parameters, refresh), results))];
}
