# What every service shares. Each folder beside this one names it.
resources: [service.yaml]
