// Naming an item of any table, and linking to it. A place is {table, Key, key_names}.

import { showValue, unpack } from "../lib/values.js";

const ROLES = ["partition", "sort"];
const KEY_CHARACTERS = 80;

const keyParameters = ({ Key: key, key_names: names }) => names.map((name, index) => [ROLES[index], unpack(key[name])[1]]);

/** Text that only this place has, fit for a query string. */
export const placeId = (place) => `${new URLSearchParams([["table", place.table], ...keyParameters(place)])}`;

export const editorUrl = (place) => `/tables/${place.table}/item/?${new URLSearchParams(keyParameters(place))}`;

export const inspectorUrl = (place) => `/inspector/?${placeId(place)}`;

export const showKey = ({ Key: key, key_names: names }) => names.map((name, index) => [index > 0 && " / ", showValue(key[name], KEY_CHARACTERS)]);
