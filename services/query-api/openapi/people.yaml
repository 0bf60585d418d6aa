components:
  securitySchemes:
    signIn:
      type: apiKey
      in: cookie
      name: aep_session
      description: The cookie of a person who has signed in to the dashboard. Their role in a tenant decides what they may do there.
  parameters:
    editedTenant:
      name: tenant
      in: query
      description: The tenant to change. The admin token needs it, and so does a person with several. It has no effect with an API key.
      schema: { type: string }
