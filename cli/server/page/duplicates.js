// Groups of copies side by side, the best first, and apart from them the group's variants.
import {info, json} from './api.js';
import {card} from './cards.js';
import {button, counted, el, fill, load, notice, whenNear} from './dom.js';
import {removeDialog} from './edit.js';
import {filterParameters, filterRow} from './filters.js';
import {setTitle} from './router.js';

const GROUPS_AT_ONCE = 20, CARDS_AT_ONCE = 12;

const memberCard = (member, badge, action) =>
  el('div.member', card(member, {badge, chips: member.difference}), action);

// Draws the first few, and a button for the rest.
function someCards(members, draw) {
  const rest = members.slice(CARDS_AT_ONCE);
  return [...members.slice(0, CARDS_AT_ONCE).map(draw), ...rest.length ? [
    button(`${rest.length.toLocaleString('en')} more`,
      event => event.target.replaceWith(...someCards(rest, draw)))] : []];
}

// The last copy that is left cannot be removed here.
function copies({members, identical}) {
  let left = members.length;
  const remover = member => button('Remove', ({target}) => removeDialog(member, () => {
    fill(target, 'Removed').parentNode.inert = true;
    if (--left === 1) row.querySelector('.member:not([inert]) button')?.remove();
  }), '.danger');
  const row = el('div.members', someCards(members, member => memberCard(member,
    member === members[0] && members.length > 1 && !identical && 'best',
    info.server.write && left > 1 && remover(member))));
  const title = left === 1 ? '1 object'
    : `${left.toLocaleString('en')} ${identical ? 'identical files' : 'copies'}`;
  return el('div', el('h2', title), row);
}

const variants = members => members.length > 0 && el('div.variants',
  el('h2', counted(members.length, 'variant'), el('span', 'not the same')),
  el('div.members', someCards(members, member => memberCard(member))));

function append(list, groups, signal) {
  list.append(...groups.slice(0, GROUPS_AT_ONCE)
    .map(group => el('section.panel', copies(group), variants(group.variants))));
  return groups.length > GROUPS_AT_ONCE &&
    whenNear(signal, node => fill(node, append(list, groups.slice(GROUPS_AT_ONCE), signal)));
}

async function findGroups(parameters, signal) {
  const {groups, objects} = await json('/api/duplicates',
    {parameters: filterParameters(parameters), signal});
  const among = `among ${counted(objects, 'object')}`, list = el('div.sets');
  if (!groups.length) return notice('No duplicates', `There is no copy or variant ${among}.`);
  return [el('h2', counted(groups.length, 'group'), el('span', among)),
    list, append(list, groups, signal)];
}

export function duplicatesView({parameters, signal}) {
  const found = el('div');
  const refresh = () => load(found, signal, 'Comparing… A large collection takes a while.',
    own => findGroups(parameters, own));
  setTitle('Duplicates');
  refresh();
  return [el('h1', 'Duplicates'), el('div', filterRow(parameters, refresh), found)];
}
