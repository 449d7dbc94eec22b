# An execution environment for AWX and Receptor, with playc as ansible-playbook and ansible.
# ansible-core stays in the image, for the Python bridge and for the other commands.
#
#   podman build -t playc-ee .

FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN make

FROM python:3.13-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends dumb-init git openssh-client rsync sshpass \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir ansible-core==2.20.3 ansible-runner
COPY --from=build /src/bin/playc /opt/playc/playc
# AWX runs the image under any user id, in the group root.
RUN /opt/playc/playc link /opt/playc ansible ansible-playbook \
    && useradd --uid 1000 --gid 0 --home-dir /runner runner \
    && install -d -m 775 -o 1000 -g 0 /runner
ENV PATH=/opt/playc:$PATH HOME=/runner PLAYC_PYTHON=/usr/local/bin/python3
USER 1000
WORKDIR /runner
ENTRYPOINT ["dumb-init", "--"]
CMD ["bash"]
