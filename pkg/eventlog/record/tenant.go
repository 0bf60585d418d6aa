package record

// AllTenants stands in for a tenant, to read across tenants. A tenant that was
// left empty matches nothing. No tenant's name has a control character, so a
// query that takes AllTenants for a name matches nothing either.
const AllTenants = "\x01all"
