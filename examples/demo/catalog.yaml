apiVersion: backstage.io/v1alpha1
kind: Group
metadata:
  name: guests
  description: Owns the demo project
spec:
  type: team
  children: []
---
apiVersion: backstage.io/v1alpha1
kind: User
metadata:
  name: guest
spec:
  memberOf: [guests]
---
apiVersion: backstage.io/v1alpha1
kind: System
metadata:
  name: shop
  description: The demo's online shop
spec:
  owner: guests
---
apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: storefront
  description: The shop's web site
spec:
  type: website
  lifecycle: production
  owner: guests
  system: shop
---
apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: orders
  description: Takes and stores orders
spec:
  type: service
  lifecycle: production
  owner: guests
  system: shop
