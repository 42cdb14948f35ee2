// Draws a mesh with a depth buffer and flat shading. It needs no WebGL, which remote desktops lack.

const PLAIN = [150, 172, 205];
const LIGHT = [-0.35, -0.5, 0.79]; // a unit vector: x to the right, y down, z to the viewer

// The answer of /api/triangles, with y up and scaled into the unit sphere.
export function parseMesh(bytes, zIsUp) {
  const [vertices, triangles] = new Uint32Array(bytes, 0, 2);
  const positions = new Float32Array(bytes, 8, 3 * vertices);
  const indices = new Uint32Array(bytes, 8 + 12 * vertices, 3 * triangles);
  const colours = new Uint8Array(bytes, 8 + 12 * (vertices + triangles));
  const least = [Infinity, Infinity, Infinity], most = least.map(side => -side);
  positions.forEach((value, at) => {
    least[at % 3] = Math.min(least[at % 3], value);
    most[at % 3] = Math.max(most[at % 3], value);
  });
  let radius = 0;
  for (let at = 0; at < positions.length; at += 3) {
    const x = positions[at] - (least[0] + most[0]) / 2;
    const y = positions[at + 1] - (least[1] + most[1]) / 2;
    const z = positions[at + 2] - (least[2] + most[2]) / 2;
    positions[at] = x;
    positions[at + 1] = zIsUp ? z : y;
    positions[at + 2] = zIsUp ? -y : z;
    radius = Math.max(radius, Math.sqrt(x * x + y * y + z * z));
  }
  return {positions: positions.map(value => value / radius), indices, colours};
}

// Each vertex in pixels, with its depth in the same unit.
function project({positions}, {turn, tilt, zoom}, side) {
  const out = new Float32Array(positions.length), scale = 0.48 * side * zoom;
  const cosTurn = Math.cos(turn), sinTurn = Math.sin(turn);
  const cosTilt = Math.cos(tilt), sinTilt = Math.sin(tilt);
  for (let at = 0; at < out.length; at += 3) {
    const x = positions[at], y = positions[at + 1], z = positions[at + 2];
    const near = z * cosTurn - x * sinTurn;
    out[at] = side / 2 + scale * (x * cosTurn + z * sinTurn);
    out[at + 1] = side / 2 - scale * (y * cosTilt - near * sinTilt);
    out[at + 2] = scale * (y * sinTilt + near * cosTilt);
  }
  return out;
}

// As an opaque pixel. Both sides of a triangle are lit, since many files mix their windings.
function shade({colours}, a, b, c, nx, ny, nz) {
  const lit = (nx * LIGHT[0] + ny * LIGHT[1] + nz * LIGHT[2]) * Math.sign(nz);
  const brightness = 0.35 + 0.65 * Math.max(0, lit / Math.sqrt(nx * nx + ny * ny + nz * nz));
  let pixel = 0xff000000;
  for (let channel = 0; channel < 3; channel++) {
    const own = colours.length
      ? (colours[a + channel] + colours[b + channel] + colours[c + channel]) / 3.3 : PLAIN[channel];
    pixel |= (own * brightness) << (8 * channel);
  }
  return pixel;
}

export function rasterise(mesh, pose, side) {
  const image = new ImageData(side, side), pixels = new Uint32Array(image.data.buffer);
  const depths = new Float32Array(side * side).fill(-Infinity);
  const points = project(mesh, pose, side), {indices} = mesh;
  for (let corner = 0; corner < indices.length; corner += 3) {
    const a = 3 * indices[corner], b = 3 * indices[corner + 1], c = 3 * indices[corner + 2];
    const x = points[a], y = points[a + 1], z = points[a + 2];
    const ux = points[b] - x, uy = points[b + 1] - y, uz = points[b + 2] - z;
    const vx = points[c] - x, vy = points[c + 1] - y, vz = points[c + 2] - z;
    const area = ux * vy - uy * vx;
    const left = Math.max(0, Math.ceil(x + Math.min(0, ux, vx)));
    const right = Math.min(side - 1, x + Math.max(0, ux, vx));
    const top = Math.max(0, Math.ceil(y + Math.min(0, uy, vy)));
    const bottom = Math.min(side - 1, y + Math.max(0, uy, vy));
    if (!area || left > right || top > bottom) continue;
    const pixel = shade(mesh, a, b, c, uy * vz - uz * vy, uz * vx - ux * vz, area);
    const ds = vy / area, dt = -uy / area;
    for (let row = top; row <= bottom; row++) {
      // The pixel is a + s u + t v, which is inside while s, t and 1 - s - t are not negative.
      let s = ((left - x) * vy - (row - y) * vx) / area;
      let t = ((row - y) * ux - (left - x) * uy) / area;
      for (let at = row * side + left; at <= row * side + right; at++, s += ds, t += dt) {
        const depth = z + s * uz + t * vz;
        if (s < -1e-6 || t < -1e-6 || s + t > 1 + 1e-6 || depth <= depths[at]) continue;
        depths[at] = depth;
        pixels[at] = pixel;
      }
    }
  }
  return image;
}
