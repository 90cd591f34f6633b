// The user's role, for what data-needs cannot say. The server checks for itself.

const ROLES = ["viewer", "operator", "admin"];

export const may = (role) => ROLES.indexOf(document.body.dataset.role) >= ROLES.indexOf(role);
