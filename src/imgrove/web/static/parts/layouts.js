// Where tiles lie. A layout gives the total height, each tile's square, and the tiles in a band.

const GAP = 6;

// As many columns as tiles of about `side` need, or with `room`, the largest tiles that all fit it.
export const rows = (side, room) => (width, tiles) => {
  let columns = Math.max(1, Math.round(width / side));
  while (room && Math.ceil(tiles / columns) * (width / columns) > room() && width / columns > 84) columns++;
  const step = (width + GAP) / columns;
  return {
    columns,
    height: Math.ceil(tiles / columns) * step,
    square: (place) => ({ x: (place % columns) * step, y: Math.floor(place / columns) * step, side: step - GAP }),
    band: (top, bottom) => [Math.max(0, Math.floor(top / step)) * columns, Math.min(tiles, Math.ceil(bottom / step) * columns)],
  };
};

// The thesis's rings: the surest image, ten typical ones around it, and the doubtful ones outside.
export const rings = (room) => (width, tiles) => {
  const height = Math.min(width, room());
  const side = height / 6.9;
  function square(place) {
    const [radius, turn] = place > 10 ? [2.95, place - 10.5] : [place && 1.85, place];
    const [angle, stretch] = [(turn * Math.PI) / 5, Math.min(1.5, width / height)];
    return { x: (width - side) / 2 + radius * side * stretch * Math.sin(angle), y: (height - side) / 2 - radius * side * Math.cos(angle), side };
  }
  return { columns: 10, height, square, band: () => [0, tiles] };
};
