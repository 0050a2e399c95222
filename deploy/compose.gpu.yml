# docker compose -f docker-compose.yml -f deploy/compose.gpu.yml up
x-gpu: &gpu
  image: graspd:gpu
  mem_limit: 4g
  deploy: {resources: {reservations: {devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]}}}

services:
  detection:
    <<: *gpu
    pull_policy: build
    build: {context: ., dockerfile: deploy/Dockerfile, args: {EXTRAS: gpu, DEVICE: cuda}}
  shape: *gpu
  grasp: *gpu
  embedding: *gpu
  goal: *gpu
