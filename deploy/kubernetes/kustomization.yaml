# kubectl apply -k deploy/kubernetes. docs/operations.md describes the graspd-tls secret that it needs.
resources: [gateway, detection, shape, grasp, embedding, goal]
images: [{name: graspd, newName: graspd, newTag: 0.1.0}]  # Set newName to where you pushed it.
