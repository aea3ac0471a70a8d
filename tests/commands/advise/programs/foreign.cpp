#include <Eigen/Core>
#include <glm/glm.hpp>
#include <glm/gtc/quaternion.hpp>

struct Rigid {
    Eigen::Vector3f position, velocity;
    Eigen::Vector4f colour;
    glm::vec3 spin;
    glm::quat turn;
    Eigen::Matrix3d inertia;
};

Rigid make(size_t i) {
    return {{float(i), 0, 0}, {1, 2, 3}, {1, 1, 1, 1}, {0.5f, 0, 1}, {1, 0, 0, 0}, Eigen::Matrix3d::Identity()};
}
