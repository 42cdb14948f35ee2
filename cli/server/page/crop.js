// The user's photo, with the box that it is cropped to and the outline of what was found in it.
// A box is [left, top, right, bottom], as shares of the photo's width and height.
import {ARROWS, button, clamp, el, fill, onDrag} from './dom.js';
import {amend} from './router.js';

const WHOLE = [0, 0, 1, 1];
const LEAST_SIDE = 0.04, KEY_STEP = 0.02, MOST_PIXELS = 1600;
const SVG = 'http://www.w3.org/2000/svg';

const isUsable = box => box.length === 4 && box.every(share => share >= 0 && share <= 1) &&
  box[2] - box[0] >= LEAST_SIDE && box[3] - box[1] >= LEAST_SIDE;

export function parseCrop(text) {
  const box = (text ?? '').split('_').map(Number);
  return isUsable(box) ? box : null;
}

export async function croppedFile(image, [left, top, right, bottom], name) {
  const {naturalWidth: wide, naturalHeight: high} = image;
  const width = (right - left) * wide, height = (bottom - top) * high;
  const scale = Math.min(1, MOST_PIXELS / Math.max(width, height));
  const canvas = el('canvas', {width: Math.ceil(scale * width), height: Math.ceil(scale * height)});
  const pen = canvas.getContext('2d');
  pen.fillStyle = '#fff';
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.imageSmoothingQuality = 'high';
  pen.drawImage(image, -left * wide * scale, -top * high * scale, wide * scale, high * scale);
  const blob = await new Promise(resolve => canvas.toBlob(resolve, 'image/jpeg', 0.95));
  return new File([blob], name.replace(/(\.[^.]*)?$/, '.jpg'), {type: blob.type});
}

// Arrows move the box, and with Shift they move its bottom right corner.
function nudged(box, [dx, dy], resize) {
  const steps = [dx, dy, dx, dy].map((step, side) => resize && side < 2 ? 0 : step * KEY_STEP);
  const moved = box.map((share, side) => Number((share + steps[side]).toFixed(3)));
  return isUsable(moved) ? moved : box;
}

// Calls `changed` with the box as it stands in the URL, or with ''.
export function cropper(image, applied, changed) {
  const overlay = document.createElementNS(SVG, 'svg');
  const polygon = overlay.appendChild(document.createElementNS(SVG, 'polygon'));
  overlay.setAttribute('viewBox', '0 0 1 1');
  overlay.setAttribute('preserveAspectRatio', 'none');
  const frame = el('div.frame');
  const photo = el('div.photo', {tabIndex: -1}, image, overlay, frame);
  const hint = el('p.note'), actions = el('div.actions');
  let box = applied, cropping = false, anchor;

  function draw() {
    frame.hidden = !box;
    const [left, top, right, bottom] = box ?? WHOLE;
    frame.style.inset = [top, 1 - right, 1 - bottom, left]
      .map(share => `${100 * share}%`).join(' ');
  }
  function setMode(on) {
    cropping = on;
    box = on ? applied ?? [0.2, 0.2, 0.8, 0.8] : applied;
    photo.classList.toggle('cropping', on);
    hint.classList.toggle('mouse', !on);
    fill(hint, on ? ['Drag a box around the object.', el('span.mouse',
      ' Or move this one with the arrow keys, resize it with Shift, and press Enter.')]
      : 'Drag over the photo to search with a part of it.');
    fill(actions, on ? [button('Search', () => apply(box), '.primary'), button('Cancel', leave)]
      : [button('Crop to the object', () => {
        setMode(true);
        photo.focus();
      }), applied && button('Whole photo', () => apply(null))]);
    draw();
  }
  function leave() {
    setMode(false);
    actions.firstChild.focus({preventScroll: true});
  }
  function apply(chosen) {
    applied = chosen?.map(share => Number(share.toFixed(3)));
    const crop = applied?.join('_') ?? '';
    leave();
    amend({crop});
    changed(crop);
  }

  onDrag(photo, {
    // A finger scrolls the page, until the user has asked to crop.
    start: (x, y, event) => (cropping || event.pointerType === 'mouse') && (anchor = [x, y]),
    move(x, y) {
      box = [Math.min(x, anchor[0]), Math.min(y, anchor[1]), Math.max(x, anchor[0]),
        Math.max(y, anchor[1])].map(share => clamp(share));
      draw();
    },
    end: () => box && box !== applied && isUsable(box) ? apply(box) : setMode(cropping),
  });
  photo.onkeydown = event => {
    if (!cropping) return;
    if (ARROWS[event.key]) box = nudged(box, ARROWS[event.key], event.shiftKey);
    else if (event.key === 'Enter') apply(box);
    else if (event.key === 'Escape') leave();
    else return;
    event.preventDefault();
    draw();
  };
  setMode(false);

  // `corners` are shares of the part that was sent.
  function outline(corners) {
    const [left, top, right, bottom] = applied ?? WHOLE;
    polygon.setAttribute('points', (corners ?? [])
      .map(([x, y]) => [left + x * (right - left), top + y * (bottom - top)]).join(' '));
  }
  return {node: el('div.panel', photo, actions, hint), outline};
}
