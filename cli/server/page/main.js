// Starts the page: asks what the database is like, and lists the views.
import {addView} from './add.js';
import {uploadView} from './answer.js';
import {info, refreshInfo} from './api.js';
import {collectionView} from './collection.js';
import {failure, fill} from './dom.js';
import {duplicatesView} from './duplicates.js';
import {similarView, wordsView} from './nearest.js';
import {objectView} from './object.js';
import {startRouter} from './router.js';
import {sketchView} from './sketch.js';
import {acceptDrops} from './uploads.js';

// The token has become a cookie, and should not stay in the address bar or in copied links.
if (location.search) history.replaceState(history.state, '', `/${location.hash}`);

addEventListener('keydown', event => {
  if (event.key !== '/' || event.target.closest('input, textarea, select')) return;
  event.preventDefault();
  document.querySelector('input[type=search]')?.focus();
});

try {
  await refreshInfo();
  fill(document.getElementById('database'), info.server.database);
  document.querySelector('[data-view=add]').hidden = !info.server.write;
  acceptDrops();
  startRouter({
    '': collectionView, upload: uploadView, words: wordsView, sketch: sketchView,
    object: objectView, similar: similarView, duplicates: duplicatesView, add: addView,
  });
} catch (error) {
  fill(document.querySelector('main'), failure(error, () => location.reload()));
}
