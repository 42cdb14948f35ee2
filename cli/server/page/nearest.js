// The nearest objects to a query, and the views that ask with a stored object or with words.
import {info, json} from './api.js';
import {breakable, card, thumbnail} from './cards.js';
import {button, counted, el, fill, load, notice} from './dom.js';
import {filterParameters, filterRow, isFiltered} from './filters.js';
import {amend, go, link, setTitle} from './router.js';

const STEP = 20;

// A query looks among its own kind, unless the database has none of that.
export const kindFor = own => own === 'vectors' || info[`${own}_objects`] ? '' : 'any';

// A heading and a grid. `ask(parameters, signal)` gives the answer of /api/query.
export function nearestSection(parameters, signal, ask, title = 'Nearest objects',
  remark = 'lower is nearer') {
  const cost = el('span'), results = el('div.nearest');
  const more = k => button('Show more', () => {
    parameters.k = Math.min(3 * k, info.server.max_results);
    amend({k: parameters.k}, {replace: true});
    refresh();
  });
  const refresh = () => load(results, signal, 'Searching…', async own => {
    const k = Number(parameters.k) || STEP;
    fill(cost);
    const {results: found, stats} = await ask({k, ...filterParameters(parameters)}, own);
    if (!found.length) {
      return notice('Nothing to compare with', isFiltered(parameters)
        ? 'No object passes these filters. Try another.' : 'Add more objects of this kind.');
    }
    fill(cost, `of ${counted(stats.objects, 'object')} · ${remark}`);
    return [
      el('div.cards', found.map((one, place) =>
        card(one, {badge: `${place + 1}`, figure: one.distance.toFixed(3),
          chips: [one.part && `holds ${one.part.copies}`]}))),
      found.length === k && k < info.server.max_results && el('div.actions.centred', more(k))];
  });
  return {node: el('section', el('h2', title, cost), results), refresh};
}

export function similarView({id, parameters, signal}) {
  const {view} = parameters, page = el('div.stack');
  setTitle('Similar objects');
  load(page, signal, 'Loading…', async () => {
    const object = await json(`/api/objects/${id}`, {signal}), href = link('object', id, {view});
    const nearest = nearestSection(parameters, signal, (options, own) =>
      json(`/api/query?object=${id}`, {parameters: {...options, view}, signal: own}));
    nearest.refresh();
    return [el('h1', 'Similar to ', el('a', {href}, breakable(object.name))), el('div.split',
      el('aside', el('a.panel.query', {href, 'aria-label': object.name}, thumbnail(object, view))),
      el('div.stack', filterRow(parameters, nearest.refresh, view ? 'photo' : object.kind),
        nearest.node))];
  });
  return page;
}

export function wordsForm(value = '') {
  const input = el('input', {name: 'text', value, required: true, enterKeyHint: 'search',
    placeholder: 'Words, as “red chair”', 'aria-label': 'Describe the object'});
  return el('form.words', {onsubmit(event) {
    event.preventDefault();
    go(link('words', '', {text: input.value}));
  }}, input, el('button', 'Search'));
}

export function wordsView({parameters, signal}) {
  const {text = ''} = parameters;
  const nearest = nearestSection(parameters, signal, (options, own) =>
    json('/api/query', {parameters: {...options, text}, signal: own}));
  setTitle(`“${text}”`);
  nearest.refresh();
  return [el('div.heading', el('h1', `“${text}”`), wordsForm(text)),
    filterRow(parameters, nearest.refresh), nearest.node];
}
