// One link in the list.

import { copyOnClick } from './clipboard.js';
import { confirmDeletion } from './delete_sheet.js';
import { fromTemplate, part, say } from './dom.js';
import { editLink } from './edit_sheet.js';
import { LinkView } from './link_view.js';
import { hasExpired } from './links.js';
import { showQrCode } from './qr_sheet.js';
import { showStats } from './stats_sheet.js';
import { counted } from './widgets.js';
import { formatDay, formatMoment } from './words.js';

/** @import { Link } from './links.js' */

export class Row {
  node = part(fromTemplate('row'), 'li');
  #view = new LinkView();
  #link;

  /** @param {Link} link */
  constructor(link) {
    this.#link = link;
    this.node.prepend(this.#view.node);
    part(this.node, '[role=group]').setAttribute('aria-label', link.code);
    copyOnClick(part(this.node, '.copy-link'), this.#view.anchor);
    const actions = { '.clicks': showStats, '.qr': showQrCode, '.edit': editLink, '.delete': confirmDeletion };
    for (const [button, act] of Object.entries(actions)) part(this.node, button).onclick = () => act(this.#link);
  }

  /** @param {Link} link The same one, as it is now. */
  show(link) {
    const expired = hasExpired(link);
    this.#link = link;
    this.#view.show(link);
    this.node.classList.toggle('expired', expired);
    say(part(this.node, '.created'), link.created_at && `Made ${formatDay(link.created_at)}`);
    const verb = expired ? 'Expired' : 'Expires';
    say(part(this.node, '.expiry'), link.expires_at && `${verb} ${formatMoment(link.expires_at)}`);
    part(this.node, '.clicks').textContent = counted(link.clicks, 'click');
    part(this.node, '.edit').textContent = expired ? 'Revive' : 'Edit';
    part(this.node, '.copy-link').hidden = part(this.node, '.qr').hidden = expired;
  }
}
