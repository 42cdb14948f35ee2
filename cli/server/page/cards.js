// How a stored object looks in a grid: its thumbnail, name and label.
import {idOf, info, withParameters} from './api.js';
import {el} from './dom.js';
import {link} from './router.js';

const missing = text => el('span.picture.missing', text);

// A photographed result is shown by the view that matched. A mesh is drawn upright.
const bestView = object => object.kind === 'photo' && object.view || null;

export function thumbnail(object, view = bestView(object), side) {
  if (object.kind === 'vectors') return missing('vectors');
  if (!info.keeps_sources) return missing('no picture kept');
  const image = el('img.picture', {loading: 'lazy', alt: '', draggable: false});
  image.onerror = () => image.replaceWith(missing('no picture'));
  image.src = withParameters(`/api/thumbnails/${idOf(object)}`, {view, side});
  return image;
}

export const chip = text => text && el('span.chip', text);

export const sizeText = sides =>
  sides?.map(side => Number(side.toPrecision(side < 1 ? 2 : 3))).join(' × ');

// Long names break after their slashes and underscores first.
export const breakable = name => name.split(/(?<=[/_])/).map(part => [part, el('wbr')]);

export const objectLink = object => link('object', idOf(object), {view: bestView(object)});

// `badge` lies on the picture, and `figure` stands beside the label.
export function card(object, {badge, figure, chips = [], note = sizeText(object.dimensions)} = {}) {
  const folder = object.name.slice(0, object.name.slice(0, -1).lastIndexOf('/') + 1);
  return el('a.card', {href: objectLink(object), title: object.name},
    thumbnail(object), badge && el('span.badge', badge),
    el('div.text',
      el('h3', folder && el('small', folder), breakable(object.name.slice(folder.length))),
      note && el('small', note),
      (figure || object.label) && el('div.line', figure && el('b', figure), chip(object.label)),
      chips.map(chip)));
}
