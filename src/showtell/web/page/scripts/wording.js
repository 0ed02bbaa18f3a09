// The library words its messages for the command line too. This puts them in the page's terms.

const REWORDINGS = [
  [/, or say where it is with .*?\./, "."],
  [/There is no thing at \d+,\d+, .*/, "That looks like a wall or a table. Click the thing, or drag a box round it. If it is small, zoom in first."],
  [/^The box \S+ holds nothing .*/, "That box is too small. Drag one round the whole thing."],
  [/the page's camera(?= is blank)|(?<=(?:moved|stands out) in )the page's camera/, "the camera's picture"],
  [/is cut off at ([\d.]+) of its ([\d.]+) seconds/, (words, kept, whole) => `${words}, so ${(whole - kept).toFixed(1)} seconds are missing`],
  [/Rename those you want, then run: .*/, "Name or dismiss some of them."],
  [/^The memory .* knows no objects yet/, "It knows nothing yet"],
  [/^(Too late to stop:|Stopped early, but) .*/, ""],
  [/ A program sends that link's token .*/, ""],
  [/^(?=the |camera \d)./, (letter) => letter.toUpperCase()],
];

export const inPlainWords = (text) => REWORDINGS.reduce((words, rewording) => words.replace(...rewording), text);
