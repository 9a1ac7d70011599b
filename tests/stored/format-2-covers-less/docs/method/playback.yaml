sponsors: [Human, Agent]
