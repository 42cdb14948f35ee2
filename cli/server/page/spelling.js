// Reads JSON without rounding its numbers, as JSON.parse would round a 20-digit article number.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[^\s"{}[\]:,]+|\S/g;

const respell = token => token[0] === '"' ? JSON.stringify(JSON.parse(token))
  : token === ':' || token === ',' ? `${token} ` : token;

// Each key of a JSON object, with the JSON text of its value. Null for any other JSON.
export function membersOf(text) {
  const tokens = text.match(TOKEN), members = new Map();
  if (tokens[0] !== '{') return null;
  for (let at = 1, start = 1, depth = 0; at < tokens.length; at++) {
    const token = tokens[at];
    if (depth === 0 && at > start && (token === ',' || token === '}')) {
      members.set(JSON.parse(tokens[start]), tokens.slice(start + 2, at).map(respell).join(''));
      start = at + 1;
    }
    depth += (token === '{' || token === '[') - (token === '}' || token === ']');
  }
  return members;
}

// With one member on each line.
export function inLines(text) {
  const members = [...membersOf(text) ?? []]
    .map(([key, value]) => `  ${JSON.stringify(key)}: ${value}`);
  return members.length ? `{\n${members.join(',\n')}\n}` : text;
}

// A string without its quotes, and anything else as it is spelled.
export const forPeople = text => text[0] === '"' ? JSON.parse(text) : text;
