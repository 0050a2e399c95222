#!/usr/bin/env bash
# One plan with no Python: grpcurl and the protos alone. The depth is raw little-endian uint16 millimetres.
#   examples/plan.sh depth.raw WIDTH HEIGHT FX FY CX CY [ADDRESS]
# With no worldFromCamera in the view, the grasps are in the camera's frame.
set -euo pipefail
protos=$(dirname "$0")/../protos

grpcurl -plaintext -max-time 10 -import-path "$protos" -proto graspd/v1/gateway.proto -d @ \
  "${8:-127.0.0.1:50051}" graspd.v1.GatewayService/Plan <<JSON
{
  "views": [{
    "depth": {
      "width": $2, "height": $3, "encoding": "DEPTH_ENCODING_UINT16", "metresPerUnit": 0.001,
      "data": "$(base64 <"$1" | tr -d '\n')"
    },
    "intrinsics": {"fx": $4, "fy": $5, "cx": $6, "cy": $7}
  }],
  "gripperName": "franka_hand"
}
JSON
