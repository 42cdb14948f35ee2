// Groups of copies, side by side.
import {info, json} from './api.js';
import {card, chip} from './cards.js';
import {button, counted, el, fill, load, notice, whenNear} from './dom.js';
import {removeDialog} from './edit.js';
import {filterParameters, filterRow} from './filters.js';
import {setTitle} from './router.js';

const GROUPS_AT_ONCE = 20, MEMBERS_AT_ONCE = 12;

const relations = member => [member.same_bytes_as && 'same bytes',
  member.scaled && `scaled by ${Number(member.scale.toPrecision(4))}`, member.mirrored && 'mirrored'];

function memberCard(member) {
  const node = el('div.member', card(member, {chips: relations(member)}),
    info.server.write && button('Remove', () => removeDialog(member, () => {
      node.inert = true;
      fill(node.lastChild, 'Removed');
    }), '.danger'));
  return node;
}

function memberCards(members) {
  const rest = members.slice(MEMBERS_AT_ONCE);
  return [members.slice(0, MEMBERS_AT_ONCE).map(memberCard), rest.length > 0 &&
    button(`${rest.length.toLocaleString('en')} more`,
      event => event.target.replaceWith(...memberCards(rest).flat().filter(Boolean)))];
}

const groupSection = ({members, identical}) => el('section.panel',
  el('h2', counted(members.length, identical ? 'identical file' : 'copy', identical ? undefined : 'copies')),
  el('div.members', memberCards(members)));

function append(list, groups, signal) {
  list.append(...groups.slice(0, GROUPS_AT_ONCE).map(groupSection));
  return groups.length > GROUPS_AT_ONCE &&
    whenNear(signal, node => fill(node, append(list, groups.slice(GROUPS_AT_ONCE), signal)));
}

export function duplicatesView({parameters, signal}) {
  const found = el('div');
  const refresh = () => load(found, signal, 'Comparing the objects. A large collection takes a while.',
    async own => {
      const {groups, objects} = await json('/api/duplicates',
        {parameters: filterParameters(parameters), signal: own});
      if (!groups.length) {
        return notice('No duplicates', `None of the ${counted(objects, 'object')} is a copy of another.`);
      }
      const list = el('div.sets');
      return [el('h2', counted(groups.length, 'group'), el('span', `among ${counted(objects, 'object')}`)),
        list, append(list, groups, own)];
    });
  setTitle('Duplicates');
  refresh();
  return [el('h1', 'Duplicates'), el('div', filterRow(parameters, refresh), found)];
}
