// The first view: the ways to search, and the collection, which loads as it is scrolled.
import {info, json, refreshInfo, withParameters} from './api.js';
import {card} from './cards.js';
import {counted, el, fill, load, notice, whenNear} from './dom.js';
import {filterParameters, filterRow, isFiltered} from './filters.js';
import {wordsForm} from './nearest.js';
import {link, setTitle} from './router.js';
import {camera, chooser, searchWith} from './uploads.js';

const PAGE = 60;

const searchPanel = () => el('section.drop',
  el('div', el('h1', 'Find an object'),
    el('p.note', el('span.mouse', 'Drop or paste a photo or a mesh anywhere on this page.'),
      el('span.camera', 'Search with a photo or a mesh.'))),
  el('div.actions', info.model && wordsForm(), camera(searchWith),
    chooser('Choose a file', searchWith, {}, '.primary'),
    info.model && el('a.button', {href: link('sketch')}, 'Draw a sketch')));

function nothingFound(parameters, hint) {
  if (isFiltered(parameters)) {
    return notice('No object passes these filters', hint ?? 'Try fewer words, or another filter.',
      el('a.button', {href: link('')}, 'Show all'));
  }
  return notice('The database is empty', info.server.write ? 'Start with a few photos or meshes.'
    : `Fill it with “pivotdb add ${info.server.database} FOLDER”, and reload this page.`,
  info.server.write && el('a.button.primary', {href: link('add')}, 'Add objects'));
}

// Appends a page to the grid, and returns what loads the next.
function append(grid, page, signal) {
  grid.append(...page.objects.map(object => card(object)));
  return page.next && whenNear(signal, node => load(node, signal, 'Loading more…',
    async () => append(grid, await json(page.next, {signal}), signal)));
}

async function firstPage(parameters, signal) {
  const page = await json(
    withParameters('/api/objects', {limit: PAGE, ...filterParameters(parameters)}), {signal});
  if (!page.objects.length) return nothingFound(parameters, page.hint);
  const grid = el('div.cards');
  return [grid, append(grid, page, signal)];
}

export function collectionView({parameters, signal}) {
  const count = el('span'), objects = el('div');
  const showCount = () => fill(count, counted(info.objects, 'object'));
  const refresh = () => load(objects, signal, 'Loading…', own => firstPage(parameters, own));
  setTitle(info.server.database);
  showCount();
  refresh();
  refreshInfo().then(showCount, () => {}); // The grid tells of a failure.
  return [searchPanel(),
    el('section', el('h2', 'Collection', count), filterRow(parameters, refresh), objects)];
}
