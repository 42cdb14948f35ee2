// A mesh that the user turns by dragging, or with the arrow keys.
import {call} from './api.js';
import {thumbnail} from './cards.js';
import {ARROWS, clamp, el, fill, onDrag} from './dom.js';
import {parseMesh, rasterise} from './rasteriser.js';

const Z_IS_UP = /\.(stl|3mf|amf|ste?p|ige?s)$/i;
const MOVING_SIDE = 560, RESTING_SIDE = 1120, KEY_TURN = Math.PI / 12, ZOOM_STEP = 1.25;

function viewer(mesh) {
  const canvas = el('canvas.picture.turntable',
    {tabIndex: 0, role: 'img', 'aria-label': 'The mesh. The arrow keys turn it.'});
  const pose = {turn: -0.45, tilt: 0.45, zoom: 1};
  let frame, last;
  function draw(side) {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => {
      canvas.width = canvas.height = side;
      canvas.getContext('2d').putImageData(rasterise(mesh, pose, side), 0, 0);
    });
  }
  function turn(right, down, side) {
    pose.turn += right;
    pose.tilt = clamp(pose.tilt + down, -Math.PI / 2, Math.PI / 2);
    draw(side);
  }
  onDrag(canvas, {
    start: (x, y) => (last = [x, y]),
    move(x, y) {
      turn(5 * (x - last[0]), 5 * (y - last[1]), MOVING_SIDE);
      last = [x, y];
    },
    end: () => draw(RESTING_SIDE),
  });
  canvas.onkeydown = event => {
    const zoom = {'+': ZOOM_STEP, '=': ZOOM_STEP, '-': 1 / ZOOM_STEP}[event.key];
    if ((!zoom && !ARROWS[event.key]) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    pose.zoom = clamp(pose.zoom * (zoom ?? 1), 1, 8);
    const [right, down] = ARROWS[event.key] ?? [0, 0];
    turn(right * KEY_TURN, down * KEY_TURN, RESTING_SIDE);
  };
  draw(RESTING_SIDE);
  return canvas;
}

// Shows its thumbnail until the triangles are there, and for good if they cannot be had.
export function turntable(object, id, signal) {
  const note = el('p.note', 'Loading the mesh…');
  const node = el('div.model', {'aria-busy': true}, thumbnail(object), note);
  call(`/api/triangles/${id}`, {signal}).then(response => response.arrayBuffer()).then(bytes => {
    fill(note, 'Drag to turn it.',
      el('span.mouse', ' The arrow keys turn it too, and + and − zoom.'));
    fill(node, viewer(parseMesh(bytes, Z_IS_UP.test(object.mesh.file))), note);
  }).catch(error => fill(note, `It cannot be turned here: ${error.message}`))
    .finally(() => node.removeAttribute('aria-busy'));
  return node;
}
