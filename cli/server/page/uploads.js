// Files that the user picks, drops or pastes. They stay in this tab, under keys for URLs.
import {call} from './api.js';
import {button, el, toast} from './dom.js';
import {go, link} from './router.js';

const PICTURE_NAME = /\.(jpe?g|png|webp|gif|bmp|tiff?|hei[cf]|avif|jxl|p[bgpn]m)$/i;
const files = new Map();

// The MIME types of DXF and DWG drawings start with "image/vnd".
export const isPicture = file => /^image\/(?!vnd)/.test(file.type) || PICTURE_NAME.test(file.name);

export const keptFile = key => files.get(key);

export function keepFile(file) {
  const key = Math.random().toString(36).slice(2, 10);
  files.set(key, file);
  return key;
}

export function searchWith([file, ...others]) {
  if (others.length) toast(`Searching with the first file, ${file.name}.`);
  go(link('upload', keepFile(file)));
}

// A button that opens the system's chooser. `options` are properties of a file input.
export function chooser(text, take, options = {}, style = '') {
  const input = el('input', {type: 'file', hidden: true, ...options, onchange() {
    const chosen = [...input.files];
    input.value = '';
    if (chosen.length) take(chosen);
  }});
  if (options.capture) input.setAttribute('capture', options.capture);
  return [button(text, () => input.click(), style), input];
}

// Shown only where the pointer is a finger.
export const camera = take =>
  chooser('Take a photo', take, {accept: 'image/*', capture: 'environment'}, '.camera');

async function decoded(blob, signal) {
  const image = el('img', {src: URL.createObjectURL(blob), alt: 'Your file', draggable: false});
  signal.addEventListener('abort', () => URL.revokeObjectURL(image.src));
  await image.decode();
  return image;
}

// An <img> of the file. The server draws what the browser cannot: meshes, and formats like TIFF.
export async function previewOf(file, side, signal) {
  const own = isPicture(file) && await decoded(file, signal).catch(() => null);
  if (own) return own;
  const drawn = await call('/api/thumbnails',
    {body: file, parameters: {file: file.name, side}, signal});
  return decoded(await drawn.blob(), signal);
}

// Files go to the view's drop zone if it has `takeFiles`, and otherwise start a search.
export function acceptDrops() {
  const hasFiles = event => event.dataTransfer.types.includes('Files');
  const highlight = on => document.body.classList.toggle('dropping', on);
  const take = (event, list) => {
    highlight(false);
    if (!list.length) return;
    event.preventDefault();
    (document.querySelector('.drop')?.takeFiles ?? searchWith)([...list]);
  };
  addEventListener('dragover', event => {
    if (hasFiles(event)) event.preventDefault();
    highlight(hasFiles(event));
  });
  addEventListener('dragleave', event => highlight(!!event.relatedTarget && hasFiles(event)));
  addEventListener('drop', event => take(event, event.dataTransfer.files));
  addEventListener('paste', event => {
    // Cells copied from a spreadsheet come as text and as a picture.
    const typing = event.target.matches?.('input, textarea') && event.clipboardData.getData('text');
    if (!typing) take(event, event.clipboardData.files);
  });
}
