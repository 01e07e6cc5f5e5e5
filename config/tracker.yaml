# The tracker node's parameters, at their defaults. Pass your copy to a launch file as params_file:=FILE.
# All of them can also be changed while the node runs, with `ros2 param set`.
/**:
  ros__parameters:
    # fusion, constrained or depth_context.
    tracker: fusion

    # The primary target in the first frame: "x,y,w,h" for a box, "x,y" for the object under a pixel, or "nearest".
    # Empty waits for a selection.
    target: ""

    # raw or compressed, and for depth also compressedDepth. As with image_transport, the transport's name is added
    # to the topic's.
    color_transport: raw
    depth_transport: raw

    # auto subscribes reliably unless a publisher is best effort. reliable and best_effort fix the choice.
    reliability: auto

    # Depth whose frame id differs from colour's is refused as unregistered. Set this if the images do line up.
    assume_registered: false

    # The frame of the outputs, for a camera whose images do not name its optical frame (z forward, x right, y down).
    # Empty keeps the colour image's frame id.
    frame_id: ""

    # Broadcast <namespace>/target_<id> on /tf for each target in view.
    publish_tf: false

    # Seconds of frames to keep, so that a slow detector's box can start on its own frame and catch up.
    # Never more than 128 frames or 256 MiB.
    history: 2.0

    # Each tracker's own parameters go under its name. `ros2 param list` and `ros2 param describe` show them.
    # depth_context:
    #   learning_rate: 0.1
