// The answer to an uploaded file: which object a photo shows and where, and the nearest objects.
import {info, json} from './api.js';
import {breakable, card, chip, objectLink, thumbnail} from './cards.js';
import {croppedFile, cropper, parseCrop} from './crop.js';
import {el, facts, fill, load, notice} from './dom.js';
import {filterParameters, filterRow} from './filters.js';
import {kindFor, nearestSection} from './nearest.js';
import {link, setTitle} from './router.js';
import {camera, chooser, isPicture, keepFile, keptFile, previewOf, searchWith} from './uploads.js';

const SURE = 0.9, WORTH_A_LOOK = 0.05; // confidences

const percent = share => share > 0.99 ? '>99%' : `${Math.round(100 * share)}%`;

// A few plain values, such as a price. The object's own view has them all, exactly.
function someMetadata(metadata) {
  const isPlain = value => typeof value === 'string' ? value.length < 80
    : typeof value === 'boolean' || (typeof value === 'number' && Math.abs(value) < 1e15);
  return metadata?.constructor === Object && facts(Object.entries(metadata)
    .filter(([, value]) => isPlain(value)).slice(0, 4).map(([key, value]) => [key, `${value}`]));
}

function matchPanel(match) {
  const sure = match.confidence >= SURE;
  return el(`a.panel.verdict${sure ? '.marked' : ''}`, {href: objectLink(match)}, thumbnail(match),
    el('div', el('p.found', `${sure ? 'Match' : 'Likely match'} · ${percent(match.confidence)}`),
      el('h2', breakable(match.name)), chip(match.label), someMetadata(match.metadata)));
}

const noMatchPanel = asked => el('div.panel.verdict',
  el('div', el('h2', 'Not in the database'),
    el('p.note', 'If it should be there, crop to the object, or try another side of it.')),
  info.server.write &&
    el('a.button', {href: link('add', '', {upload: keepFile(asked)})}, 'Add it'));

function verdict({match, results}, asked) {
  const others = results.slice(match === null ? 0 : 1)
    .filter(one => one.confidence >= WORTH_A_LOOK);
  return [match === null ? noMatchPanel(asked) : matchPanel(results[0]),
    others.length > 0 && el('section',
      el('h2', match === null ? 'Best guesses' : 'It could also be'),
      el('div.cards', others.map(one => card(one, {figure: percent(one.confidence)}))))];
}

const unreadable = error => Object.assign(error, [413, 415, 422].includes(error.status) && {
  title: 'This file cannot be used', action: chooser('Choose another file', searchWith)});

async function photoAnswer(file, parameters, signal) {
  const image = await previewOf(file, 2048, signal).catch(error => {
    throw unreadable(error);
  });
  const identified = el('div.stack', {'aria-live': 'polite'});
  const photo = cropper(image, parseCrop(parameters.crop), crop => {
    parameters.crop = crop;
    refresh();
  });
  let body;
  const ask = async (path, options, own) =>
    json(path, {body: await body, parameters: {...options, file: file.name}, signal: own});
  const nearest = nearestSection(parameters, signal, (options, own) =>
    ask('/api/query', {...options, kind: options.kind || kindFor('photo')}, own),
  'Nearest by overall look', 'the background counts too');
  function refresh() {
    const crop = parseCrop(parameters.crop);
    body = crop ? croppedFile(image, crop, file.name) : file;
    photo.outline(null);
    if (info.keypoints) {
      load(identified, signal, 'Identifying…', async own => {
        const answer = await ask('/api/identify', filterParameters(parameters), own);
        if (answer.match !== null) photo.outline(answer.results[0].outline);
        return verdict(answer, await body);
      });
    }
    nearest.refresh();
  }
  if (!info.keypoints) {
    fill(identified, el('p.note', 'This database has no keypoints, so it cannot name an object ' +
      'amid clutter. “pivotdb reindex” can add them.'));
  }
  refresh();
  return el('div.split.wide', el('aside', photo.node),
    el('div.stack', identified, filterRow(parameters, refresh, 'photo'), nearest.node));
}

// The picture is drawn after the answer, so that it does not delay it.
function meshAnswer(file, parameters, signal) {
  const kind = /\.npy$/i.test(file.name) ? 'vectors' : 'mesh';
  const picture = el('div.panel.query', el('span.picture.missing', kind));
  let drawn;
  const nearest = nearestSection(parameters, signal, async (options, own) => {
    const answer = await json('/api/query', {body: file, signal: own,
      parameters: {...options, kind: options.kind || kindFor(kind), file: file.name}})
      .catch(error => {
        throw unreadable(error);
      });
    drawn ??= kind === 'mesh' && previewOf(file, 640, signal).then(image => {
      image.className = 'picture';
      fill(picture, image);
    }, () => {});
    return answer;
  });
  nearest.refresh();
  return el('div.split', el('aside', picture),
    el('div.stack', filterRow(parameters, nearest.refresh, kind), nearest.node));
}

export function uploadView({id, parameters, signal}) {
  const file = keptFile(id), answer = el('div');
  const another = text => [camera(searchWith), chooser(text, searchWith)];
  setTitle(file?.name ?? 'Search');
  if (!file) {
    return notice('The file of this search is no longer here',
      'Files are not stored: they stay in the tab that they were dropped in, until it is reloaded.',
      another('Choose a file'));
  }
  if (isPicture(file)) {
    load(answer, signal, 'Reading…', own => photoAnswer(file, parameters, own));
  } else {
    fill(answer, meshAnswer(file, parameters, signal));
  }
  return [el('div.heading', el('h1', file.name), el('div.actions', another('Choose another file'))),
    answer];
}
