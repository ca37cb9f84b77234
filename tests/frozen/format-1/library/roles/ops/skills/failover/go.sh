echo failing over
